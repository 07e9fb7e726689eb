// RUN: tile-opt %s --canonicalize | FileCheck %s

!Matrix = !tile.view<?x?xf32>
!Block = !tile.tile<8x32xf32>
!Windows = !tile.iterator<8x32xf32>

// CHECK-LABEL: @tile_constant_is_a_splat
func.func @tile_constant_is_a_splat() -> !Block {
  // CHECK-NEXT: %[[HALF:.+]] = arith.constant 5.000000e-01 : f32
  // CHECK-NEXT: tile.splat %[[HALF]]
  %halves = tile.constant 0.5 : !Block
  return %halves : !Block
}

// CHECK-LABEL: @parameters_stay
func.func @parameters_stay() -> (index, i32, !tile.param<T>) {
  // CHECK-NEXT: tile.size N
  // CHECK-NEXT: tile.constant B : i32
  // CHECK-NEXT: tile.constant 1 : !tile.param<T>
  %size = tile.size N
  %length = tile.constant B : i32
  %one = tile.constant 1 : !tile.param<T>
  return %size, %length, %one : index, i32, !tile.param<T>
}

// CHECK-LABEL: @fixed_size
func.func @fixed_size() -> index {
  // CHECK-NEXT: arith.constant 96 : index
  %size = tile.size 96
  return %size : index
}

// CHECK-LABEL: @operations_that_change_nothing
func.func @operations_that_change_nothing(%a: !Block) -> !Block {
  // CHECK-NEXT: return %arg0
  %b = tile.convert %a : !Block to !Block
  %c = tile.bitcast %b : !Block to !Block
  %d = tile.transpose %c [0, 1] : !Block to !Block
  %e = tile.reshape %d : !Block to !Block
  %f = tile.redistribute %e : !Block to !Block
  return %f : !Block
}

// CHECK-LABEL: @square_transpose_stays
func.func @square_transpose_stays(%a: !tile.tile<8x8xf32>) -> !tile.tile<8x8xf32> {
  // CHECK-NEXT: tile.transpose
  %b = tile.transpose %a [1, 0] : !tile.tile<8x8xf32> to !tile.tile<8x8xf32>
  return %b : !tile.tile<8x8xf32>
}

// CHECK-LABEL: @and_with_false
func.func @and_with_false(%a: i1) -> i1 {
  // CHECK-NEXT: %false = arith.constant false
  // CHECK-NEXT: return %false
  %no = tile.constant 0 : i1
  %b = tile.and %a, %no : i1
  return %b : i1
}

// CHECK-LABEL: @integer_edges
func.func @integer_edges() -> (i8, i8, i8, i8, i8) {
  // CHECK-DAG: %[[LEAST:.+]] = arith.constant -128 : i8
  // CHECK-DAG: %[[ZERO:.+]] = arith.constant 0 : i8
  // CHECK-DAG: %[[REST:.+]] = arith.constant -2 : i8
  // CHECK-DAG: %[[HALF:.+]] = arith.constant -64 : i8
  // CHECK: return %[[LEAST]], %[[LEAST]], %[[ZERO]], %[[REST]], %[[HALF]]
  %most = tile.constant 127 : i8
  %minus = tile.constant -1 : i8
  %zero = tile.constant 0 : i8
  %nine = tile.constant 9 : i8
  %least = tile.sub %most, %minus : i8
  %overflow = tile.div %least, %minus : i8
  %by_zero = tile.div %most, %zero : i8
  %rest = tile.rem %least, %nine : i8
  %shifted = tile.shr %least, %nine : i8
  return %least, %overflow, %by_zero, %rest, %shifted : i8, i8, i8, i8, i8
}

// CHECK-LABEL: @halves_round_to_even
func.func @halves_round_to_even() -> f16 {
  // CHECK-NEXT: arith.constant 2.052000e+03 : f16
  %large = tile.constant 2048 : f16
  %three = tile.constant 3 : f16
  %sum = tile.add %large, %three : f16
  return %sum : f16
}

// CHECK-LABEL: @not_a_number
func.func @not_a_number() -> (f32, i1, i1, i32) {
  // CHECK-DAG: %[[ONE:.+]] = arith.constant 1.000000e+00 : f32
  // CHECK-DAG: %[[ZERO:.+]] = arith.constant 0 : i32
  // CHECK: return %[[ONE]], %true, %false, %[[ZERO]]
  %nan = tile.constant nan : f32
  %one = tile.constant 1 : f32
  %greater = tile.max %nan, %one : f32
  %differs = tile.compare ne %nan, %nan : f32
  %ordered = tile.compare le %nan, %one : f32
  %integer = tile.convert %nan : f32 to i32
  return %greater, %differs, %ordered, %integer : f32, i1, i1, i32
}

// CHECK-LABEL: @conversions_saturate
func.func @conversions_saturate() -> (i8, f8E4M3FN) {
  // CHECK-DAG: arith.constant 127 : i8
  // CHECK-DAG: arith.constant 4.480000e+02 : f8E4M3FN
  %large = tile.constant 1000.0 : f32
  %integer = tile.convert %large : f32 to i8
  %real = tile.convert %large : f32 to f8E4M3FN
  return %integer, %real : i8, f8E4M3FN
}

// CHECK-LABEL: @unused_reads_go_and_writes_stay
func.func @unused_reads_go_and_writes_stay(%x: !Matrix, %i: index, %value: f32) {
  // CHECK-NEXT: tile.store
  // CHECK-NEXT: tile.atomic
  // CHECK-NEXT: return
  %windows = tile.iterator %x[%i, %i] along 0 : !Matrix -> !Windows
  %window = tile.load_window %windows : !Block
  %block = tile.load %x[%i, %i] : !Matrix -> !Block
  tile.store %value, %x[%i, %i] : f32, !Matrix
  %old = tile.atomic add %value, %x[%i, %i : index, index] : f32, !Matrix
  return
}
