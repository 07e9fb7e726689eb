// RUN: tile-opt %s --split-input-file --verify-diagnostics

func.func @fold_without_iterators() {
  // expected-error @below {{expects at least one iterator}}
  tile.fold () {
    tile.yield
  }
  return
}

// -----

!Windows = !tile.iterator<8x32xf32>

func.func @fold_with_half_a_range(%windows: !Windows, %i: index) {
  // expected-error @below {{expects a first and a last step, or neither}}
  "tile.fold"(%windows, %i) <{operandSegmentSizes = array<i32: 1, 0, 1>}> ({
  ^bb0(%window: !Windows):
    tile.yield
  }, {}) : (!Windows, index) -> ()
  return
}

// -----

!Windows = !tile.iterator<8x32xf32>

func.func @fold_yields_another_type(%windows: !Windows, %zero: f32, %i: index) {
  %sum = tile.fold (%window = %windows : !Windows) init (%acc = %zero : f32) {
    // expected-error @below {{expects ('f32'), but found ('index')}}
    tile.yield %i : index
  }
  return
}

// -----

!Windows = !tile.iterator<8x32xf32>

func.func @merge_with_one_part(%windows: !Windows, %zero: f32) {
  %sum = tile.fold (%window = %windows : !Windows) init (%acc = %zero : f32) {
    tile.yield %acc : f32
  // expected-error @below {{expected 2 names, the values of one part and then of the other, but found 1}}
  } merge (%p) {
    tile.yield %p : f32
  }
  return
}

// -----

!Windows = !tile.iterator<8x32xf32>

func.func @merge_yields_both_parts(%windows: !Windows, %zero: f32) {
  %sum = tile.fold (%window = %windows : !Windows) init (%acc = %zero : f32) {
    tile.yield %acc : f32
  } merge (%p, %q) {
    // expected-error @below {{expects ('f32'), but found ('f32', 'f32')}}
    tile.yield %p, %q : f32, f32
  }
  return
}

// -----

func.func @loop_forgets_to_yield(%i: index) {
  // expected-error @below {{expects ('index'), but found ()}}
  %sum = tile.for %k = %i to %i step %i init (%acc = %i : index) {
  }
  return
}

// -----

func.func @loop_result_of_another_type(%i: index) {
  // expected-error @below {{expects results of the types that it carries}}
  %sum = "tile.for"(%i, %i, %i, %i) ({
  ^bb0(%k: index, %acc: index):
    tile.yield %acc : index
  }) : (index, index, index, index) -> f32
  return
}

// -----

func.func @loop_with_another_terminator(%i: index) {
  // expected-error @below {{expects its body to end in tile.yield}}
  tile.for %k = %i to %i step %i {
    llvm.unreachable
  }
  return
}

// -----

!Part = !tile.tile<64xf32>

func.func @sweep_without_distribution(%part: !Part) {
  // expected-error @below {{expects a source with a distribution, and a result with the same one}}
  %same = tile.sweep %part : !Part -> !Part {
  ^bb0(%element: f32):
    tile.yield %element : f32
  }
  return
}

// -----

#row = #tile.dist<[16 lane0, 4 reg0]>
!Row = !tile.tile<64xf32, #row>

func.func @sweep_takes_another_type(%row: !Row, %zero: f32) {
  // expected-error @below {{expects its body to take ('f32'), but it takes ('i32')}}
  %zeros = tile.sweep %row : !Row -> !Row {
  ^bb0(%element: i32):
    tile.yield %zero : f32
  }
  return
}

// -----

#row = #tile.dist<[16 lane0, 4 reg0]>
!Matrix = !tile.view<?x?xf32>
!Row = !tile.tile<64xf32, #row>

func.func @load_in_sweep(%row: !Row, %x: !Matrix, %i: index) {
  %loaded = tile.sweep %row : !Row -> !Row {
  ^bb0(%element: f32):
    // expected-error @below {{cannot stand in a sweep, which holds only scalar arithmetic}}
    %value = tile.load %x[%i, %i] : !Matrix -> f32
    tile.yield %value : f32
  }
  return
}

// -----

#row = #tile.dist<[16 lane0, 4 reg0]>
!Row = !tile.tile<64xf32, #row>

func.func @sweep_index_of_missing_axis(%row: !Row) {
  %same = tile.sweep %row : !Row -> !Row {
  ^bb0(%element: f32):
    // expected-error @below {{expects a number below 1, but found 1}}
    %column = tile.sweep_index coordinate 1
    tile.yield %element : f32
  }
  return
}

// -----

func.func @sweep_index_outside_sweep() {
  // expected-error @below {{expects parent op 'tile.sweep'}}
  %lane = tile.sweep_index partition 1
  return
}
