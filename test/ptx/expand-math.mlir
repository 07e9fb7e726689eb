// RUN: tile-opt %s --tile-ptx-expand-math | FileCheck %s --implicit-check-not=arith.divf \
// RUN:   --implicit-check-not="math.{{(exp|log|sin|cos|tanh|erf|sqrt|rsqrt)}}"

// CHECK-LABEL: @single_instructions
func.func @single_instructions(%x: f32, %y: f32) {
  // CHECK-NEXT: "div.full.f32 $0, $1, $2;"(%arg0, %arg1) {pure}
  %quotient = arith.divf %x, %y : f32
  // CHECK-NEXT: "sqrt.approx.f32
  %root = math.sqrt %x : f32
  // CHECK-NEXT: "rsqrt.approx.f32
  %inverse = math.rsqrt %x : f32
  // CHECK: %[[HALF:.+]] = arith.mulf %arg0
  // CHECK-NEXT: %[[ROOT:.+]] = tile.lane.instruction "ex2.approx.ftz.f32 $0, $1;"(%[[HALF]])
  // CHECK-NEXT: arith.mulf %[[ROOT]], %[[ROOT]]
  %power = math.exp2 %x : f32
  // CHECK-NEXT: %[[FACTOR:.+]] = arith.constant 0.72134{{[0-9]+}}
  // CHECK-NEXT: %[[SCALED:.+]] = arith.mulf %arg0, %[[FACTOR]]
  // CHECK-NEXT: "ex2.approx.ftz.f32 $0, $1;"(%[[SCALED]])
  %natural = math.exp %x : f32
  return
}

// CHECK-LABEL: @doubles_use_no_approximate_instruction
func.func @doubles_use_no_approximate_instruction(%x: f64) {
  // CHECK-NOT: approx
  // CHECK: "sqrt.rn.f64
  // CHECK: "div.rn.f64
  // CHECK-NOT: approx
  %inverse = math.rsqrt %x : f64
  %power = math.exp %x : f64
  %logarithm = math.log2 %x : f64
  %cosine = math.cos %x : f64
  %tangent = math.tanh %x : f64
  %error = math.erf %x : f64
  return
}

// CHECK-LABEL: @turns_are_counted_in_double
func.func @turns_are_counted_in_double(%x: f32) {
  // CHECK-NEXT: arith.extf %arg0 : f32 to f64
  // CHECK: "cvt.rni.f64.f64
  // CHECK: arith.truncf
  // CHECK: math.fma {{.+}} : f32
  %sine = math.sin %x : f32
  return
}

// CHECK-LABEL: @logarithm_has_special_values
func.func @logarithm_has_special_values(%x: f32) {
  // CHECK: %[[LOWEST:.+]] = arith.constant 0xFF800000
  // CHECK: arith.select %{{.+}}, %[[LOWEST]]
  // CHECK: %[[NAN:.+]] = arith.constant 0x7FC00000
  // CHECK: arith.select %{{.+}}, %[[NAN]]
  %logarithm = math.log %x : f32
  return
}
