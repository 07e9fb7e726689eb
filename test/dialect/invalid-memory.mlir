// RUN: tile-opt %s --split-input-file --verify-diagnostics

!Matrix = !tile.view<?x?xf32>
!Block = !tile.tile<8x32xf32>

func.func @too_few_indices(%x: !Matrix, %i: index) {
  // expected-error @below {{expects 2 indices, one for each axis of the view, but found 1}}
  %block = tile.load %x[%i] : !Matrix -> !Block
  return
}

// -----

!Matrix = !tile.view<?x?xf32>

func.func @store_of_another_type(%x: !Matrix, %i: index, %half: f16) {
  // expected-error @below {{expects elements of the view's type 'f32', but found 'f16'}}
  tile.store %half, %x[%i, %i] : f16, !Matrix
  return
}

// -----

!Matrix = !tile.view<?x?xf32>

func.func @fill_of_another_type(%x: !Matrix, %i: index, %half: f16) {
  // expected-error @below {{expects elements of the view's type 'f32', but found 'f16'}}
  %value = "tile.load"(%x, %i, %i, %half) <{operandSegmentSizes = array<i32: 1, 2, 1, 0>}>
      : (!Matrix, index, index, f16) -> f32
  return
}

// -----

!Matrix = !tile.view<?x?xf32>

func.func @window_of_more_axes(%x: !Matrix, %i: index) {
  // expected-error @below {{expects a window of at most 2 axes, but found 2 x 2 x 2}}
  %cube = tile.load %x[%i, %i] : !Matrix -> !tile.tile<2x2x2xf32>
  return
}

// -----

!Matrix = !tile.view<?x?xf32>
!Windows = !tile.iterator<8x32xf32>

func.func @iterator_along_missing_axis(%x: !Matrix, %i: index) {
  // expected-error @below {{expects an axis below 2, but found -1}}
  %windows = tile.iterator %x[%i, %i] along -1 : !Matrix -> !Windows
  return
}

// -----

!Matrix = !tile.view<?x?xf32>
!Windows = !tile.iterator<8x32xf32>

func.func @step_without_axis(%x: !Matrix, %i: index) {
  // expected-error @below {{has a step, but no axis to move along}}
  %windows = tile.iterator %x[%i, %i] step %i : !Matrix -> !Windows
  return
}

// -----

!Windows = !tile.iterator<8x32xf32>
!Part = !tile.tile<64xf32>

func.func @window_of_another_shape(%windows: !Windows) {
  // expected-error @below {{the iterator's window is the tile}}
  %part = "tile.load_window"(%windows) : (!Windows) -> !Part
  return
}

// -----

!Matrix = !tile.view<?x?xf32>
!Part = !tile.tile<64xf32>

func.func @float_coordinate(%x: !Matrix, %i: index, %at: f32) {
  // expected-error @below {{expects each coordinate to be an integer, or a tile of them like '!tile.tile<64xf32>', but found 'f32'}}
  %part = tile.gather %x[%i, %at : index, f32] : !Matrix -> !Part
  return
}

// -----

!Matrix = !tile.view<?x?xf32>
!Part = !tile.tile<64xf32>

func.func @coordinates_of_another_shape(%x: !Matrix, %i: index, %at: !tile.tile<8xi32>, %part: !Part) {
  // expected-error @below {{but found '!tile.tile<8xi32>'}}
  tile.scatter %part, %x[%i, %at : index, !tile.tile<8xi32>] : !Part, !Matrix
  return
}

// -----

!Matrix = !tile.view<?x?xf32>

func.func @atomic_product(%x: !Matrix, %i: index, %value: f32) {
  // expected-error @below {{cannot multiply}}
  %old = tile.atomic mul %value, %x[%i, %i : index, index] : f32, !Matrix
  return
}

// -----

!Halves = !tile.view<256x256xf16, contiguous 1, align 16, line 8>

func.func @atomic_on_halves(%x: !Halves, %i: index, %value: f16) {
  // expected-error @below {{expects i32, i64, f32 or f64, but found 'f16'}}
  %old = tile.atomic add %value, %x[%i, %i : index, index] : f16, !Halves
  return
}
