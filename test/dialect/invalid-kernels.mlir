// RUN: tile-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{has 33 arguments and 0 parameters, but the limits are 32 and 64}}
tile.kernel @too_many_arguments(%a: i8, %b: i8, %c: i8, %d: i8, %e: i8, %f: i8, %g: i8, %h: i8, %j: i8, %k: i8, %l: i8, %m: i8, %n: i8, %o: i8, %p: i8, %q: i8, %r: i8, %s: i8, %t: i8, %u: i8, %v: i8, %w: i8, %x: i8, %y: i8, %z: i8, %A: i8, %B: i8, %C: i8, %D: i8, %E: i8, %F: i8, %G: i8, %H: i8) {
  tile.for_tiles (%i) over [256] step [64] {
  }
}

// -----

// expected-error @below {{has names or workspace slots for arguments that it lacks}}
tile.kernel @workspace_without_arguments() attributes {workspace_slots = array<i64: 4>} {
  tile.for_tiles (%i) over [256] step [64] {
  }
}

// -----

!Block = !tile.tile<8x32xf32>

// expected-error @below {{expected a view or a number as a kernel's argument, but found '!tile.tile<8x32xf32>'}}
tile.kernel @tile_as_argument(%x: !Block) {
  tile.for_tiles (%i) over [256] step [64] {
  }
}

// -----

// expected-error @below {{declares B twice}}
tile.kernel @parameter_declared_twice<B: int, B: size>() {
  tile.for_tiles (%i) over [256] step [64] {
  }
}

// -----

!Vector = !tile.view<N x f32>

// expected-error @below {{expected a parameter of kind 'size', but N is not declared}}
tile.kernel @undeclared_size(%x: !Vector) {
  tile.for_tiles (%i) over [256] step [64] {
  }
}

// -----

tile.kernel @size_as_tile_length<N: size>() {
  tile.for_tiles (%i) over [N] step [64] {
    // expected-error @below {{expected a parameter of kind 'int', but N is of kind 'size'}}
    %zeros = tile.constant 0 : !tile.tile<N x f32>
  }
}

// -----

// expected-error @below {{expected a parameter of kind 'type', but B is of kind 'int'}}
tile.kernel @int_as_element_type<B: int>(%x: !tile.view<4 x B>) {
  tile.for_tiles (%i) over [256] step [64] {
  }
}

// -----

tile.kernel @size_as_step<N: size>() {
  // expected-error @below {{expected a parameter of kind 'int', but N is of kind 'size'}}
  tile.for_tiles (%i) over [N] step [N] {}
}

// -----

// expected-error @below {{expects one tile.for_tiles, as its last operation}}
tile.kernel @no_work_loop() {
}

// -----

// expected-error @below {{expects one tile.for_tiles, as its last operation}}
tile.kernel @two_work_loops() {
  tile.for_tiles (%i) over [4] step [1] {}
  tile.for_tiles (%i) over [4] step [1] {}
}

// -----

!Matrix = !tile.view<?x?xf32>

tile.kernel @store_before_work_loop(%x: !Matrix, %i: index, %value: f32) {
  // expected-error @below {{writes outside tile.for_tiles, where every workgroup would repeat it}}
  tile.store %value, %x[%i, %i] : f32, !Matrix
  tile.for_tiles (%j) over [4] step [1] {}
}

// -----

tile.kernel @nested_work_loop() {
  tile.for_tiles (%i) over [256] step [64] {
    // expected-error @below {{expects parent op to be one of}}
    tile.for_tiles (%j) over [4] step [1] {}
  }
}

// -----

tile.kernel @four_work_axes() {
  // expected-error @below {{expects 1 to 3 axes, each with an index, an extent and a step}}
  tile.for_tiles (%i, %j, %k, %l) over [4, 4, 4, 4] step [1, 1, 1, 1] {}
}

// -----

tile.kernel @missing_step() {
  // expected-error @below {{each with an index, an extent and a step}}
  tile.for_tiles (%i, %j) over [4, 4] step [1] {}
}

// -----

tile.kernel @step_of_zero() {
  // expected-error @below {{expects a positive step over an extent of at least 0, but found 0 over 4}}
  tile.for_tiles (%i) over [4] step [0] {}
}

// -----

tile.kernel @cluster_axis_out_of_range() {
  // expected-error @below {{has no such cluster axis}}
  tile.for_tiles (%i) over [4] step [1] attributes {cluster_axis = 1} {}
}

// -----

func.func @negative_size() {
  // expected-error @below {{expects a parameter or a number of at least 0}}
  %size = tile.size -1
  return
}

// -----

// expected-error @below {{expects B to cover a size, but found B}}
tile.kernel @covers_itself<B: int covers B>() {
  tile.for_tiles (%i) over [4] step [1] {}
}

// -----

tile.kernel @role_without_work() {
  // expected-error @below {{expects one tile.for_tiles in each role}}
  tile.roles extra_subgroups 1 producer {
    tile.barrier
  } consumer {
    tile.for_tiles (%i) over [4] step [1] {}
  }
}
