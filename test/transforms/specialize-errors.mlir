// RUN: tile-opt %s --split-input-file --verify-diagnostics --tile-specialize

// expected-error @below {{parameter T needs an element type, such as T=f32}}
tile.kernel @type_without_value<T: type>() {
  tile.for_tiles (%i) over [256] step [64] {
  }
}

// -----

// expected-error @below {{parameter N needs a value, since it is the length of no view}}
tile.kernel @size_of_no_view<N: size>() {
  tile.for_tiles (%i) over [N] step [64] {
  }
}

// -----

!Vector = !tile.view<N x f32>

// expected-error @below {{parameter N needs a value, or to be a size, since it is a view's length}}
tile.kernel @open_length_of_a_view<N: int>(%x: !Vector) {
  tile.for_tiles (%i) over [256] step [64] {
  }
}

// -----

// expected-error @below {{B = 8 is less than the size that it covers}}
tile.kernel @cover_too_short<B: int = 8 covers 9>() {
  tile.for_tiles (%i) over [256] step [64] {
  }
}

// -----

tile.kernel @value_makes_tile_empty<B: int = 0>() {
  tile.for_tiles (%i) over [256] step [64] {
    // expected-error @below {{expected lengths that are parameters or positive numbers}}
    %zeros = tile.constant 0 : !tile.tile<B x f32>
  }
}

// -----

tile.kernel @value_breaks_an_operation<T: type = i32>(%value: !tile.param<T>) {
  tile.for_tiles (%i) over [256] step [64] {
    // expected-error @below {{expects floats of 16 bits or more, but found 'i32'}}
    %root = tile.sqrt %value : !tile.param<T>
  }
}

// -----

tile.kernel @operation_of_a_lower_level() {
  tile.for_tiles (%i) over [256] step [64] {
    // expected-error @below {{'tile.barrier', as written here, is not part of the tile level}}
    tile.barrier
  }
}

// -----

#plan = #tile.plan<spirv, subgroups = 1, subgroup_size = 16, shared_limit = 65536>

// expected-error @below {{'tile.kernel', as written here, is not part of the tile level}}
tile.kernel @already_planned() attributes {plan = #plan} {
  tile.for_tiles (%i) over [256] step [64] {
  }
}

// -----

!Vector = !tile.view<N x f32>

tile.kernel @view_from_a_condition<N: size>(%x: !Vector) {
  tile.for_tiles (%i) over [N] step [64] {
    %true = tile.constant 1 : i1
    // expected-error @below {{expected a tile, an iterator or a scalar, but found '!tile.view<N x f32>'}}
    %either = scf.if %true -> !Vector {
      scf.yield %x : !Vector
    } else {
      scf.yield %x : !Vector
    }
  }
}

// -----

// expected-error @below {{expected a tile.kernel or a func.func, but found 'arith.constant'}}
%stray = arith.constant 0 : index

// -----

func.func private @elsewhere()

tile.kernel @function_without_body() {
  tile.for_tiles (%i) over [4] step [1] {
    // expected-error @below {{expected @elsewhere to have a body of one block that ends in func.return}}
    func.call @elsewhere() : () -> ()
  }
}
