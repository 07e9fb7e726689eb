// RUN: tile-opt %s --split-input-file --verify-diagnostics

func.func @constant_is_text() {
  // expected-error @below {{expects an i64, an f64 or a parameter}}
  %one = "tile.constant"() <{value = "one"}> : () -> f32
  return
}

// -----

func.func @constant_too_large_for_type() {
  // expected-error @below {{expects a value that 'i8' holds, but found 128}}
  %large = tile.constant 128 : i8
  return
}

// -----

func.func @fraction_as_integer() {
  // expected-error @below {{expects a value that 'i32' holds}}
  %half = tile.constant 0.5 : !tile.tile<4xi32>
  return
}

// -----

func.func @constant_of_65_bits() {
  // expected-error @below {{expected an integer of at most 64 bits}}
  %large = tile.constant 9223372036854775808 : i64
  return
}

// -----

func.func @bits_of_floats(%a: f32) {
  // expected-error @below {{expects integers or i1, but found 'f32'; use tile.convert first}}
  %b = tile.and %a, %a : f32
  return
}

// -----

!Block = !tile.tile<8x32xf32>

func.func @remainder_of_floats(%a: !Block) {
  // expected-error @below {{expects integers, but found 'f32'}}
  %b = tile.rem %a, %a : !Block
  return
}

// -----

func.func @sum_of_storage_floats(%a: f8E5M2) {
  // expected-error @below {{expects integers or floats of 16 bits or more, but found 'f8E5M2'}}
  %b = tile.add %a, %a : f8E5M2
  return
}

// -----

func.func @root_of_integer(%a: i32) {
  // expected-error @below {{expects floats of 16 bits or more, but found 'i32'}}
  %b = tile.sqrt %a : i32
  return
}

// -----

func.func @operands_of_two_types(%a: f32, %b: f16) {
  // expected-error @below {{requires the same type for all operands and results}}
  %c = "tile.add"(%a, %b) : (f32, f16) -> f32
  return
}

// -----

func.func @comparison_gives_float(%a: f32) {
  // expected-error @below {{the result holds i1}}
  %b = "tile.compare"(%a, %a) <{predicate = 0 : i32}> : (f32, f32) -> f32
  return
}

// -----

!Block = !tile.tile<8x32xf32>

func.func @scalar_condition_of_tiles(%condition: i1, %a: !Block) {
  // expected-error @below {{the condition holds i1}}
  %b = "tile.select"(%condition, %a, %a) : (i1, !Block, !Block) -> !Block
  return
}

// -----

!Block = !tile.tile<8x32xf32>

func.func @conversion_changes_shape(%a: !Block) {
  // expected-error @below {{changes the element type alone, but goes from}}
  %b = tile.convert %a : !Block to !tile.tile<32x8xf16>
  return
}

// -----

func.func @bitcast_changes_width(%a: f32) {
  // expected-error @below {{expects types of one width that memory can hold, but found 'f32' and 'i16'}}
  %b = tile.bitcast %a : f32 to i16
  return
}

// -----

func.func @exponent_without_a_point() {
  // expected-error @below {{expected a point before an exponent, as in 1.0e-5}}
  %large = tile.constant 1e20 : f32
  return
}
