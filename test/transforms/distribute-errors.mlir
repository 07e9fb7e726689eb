// RUN: tile-opt %s --split-input-file --verify-diagnostics --tile-allocate-shared --tile-distribute

#plan = #tile.plan<spirv, subgroups = 1, subgroup_size = 16, shared_limit = 65536>

tile.kernel @product_of_tiles() attributes {plan = #plan} {
  tile.for_tiles (%i) over [256] step [64] {
    %a = tile.iota 0 : !tile.tile<4x4xf32, #tile.dist<[4 lane0], [4 lane1]>>
    // expected-error @below {{expected a product of shared buffers with no matrix instruction}}
    %b = tile.mma %a, %a, %a : !tile.tile<4x4xf32, #tile.dist<[4 lane0], [4 lane1]>>,
        !tile.tile<4x4xf32, #tile.dist<[4 lane0], [4 lane1]>>,
        !tile.tile<4x4xf32, #tile.dist<[4 lane0], [4 lane1]>>
  }
}

// -----

#plan = #tile.plan<spirv, subgroups = 1, subgroup_size = 16, shared_limit = 65536>

tile.kernel @ring_without_selection() attributes {plan = #plan} {
  // expected-error @below {{'tile.ring' has no lowering for target spirv}}
  %ring = tile.ring 2
  tile.for_tiles (%i) over [4] step [1] {}
}

// -----

#plan = #tile.plan<spirv, subgroups = 1, subgroup_size = 16, shared_limit = 65536>
!Vector = !tile.view<N x f32>

tile.kernel @view_from_a_condition<N: size>(%x: !Vector, %y: !Vector) attributes {plan = #plan} {
  tile.for_tiles (%i) over [N] step [64] {
    %first = tile.compare eq %i, %i : index
    %either = arith.select %first, %x, %y : !Vector
    // expected-error @below {{expected views, buffers and rings to come straight from where they are made}}
    %value = tile.load %either[%i] : !Vector -> f32
  }
}

// -----

#hopper = #tile.plan<sm_90a, subgroups = 4, subgroup_size = 32, shared_limit = 232448, stages = 2>

tile.kernel @roles_with_other_axes() attributes {plan = #hopper} {
  tile.roles extra_subgroups 1 producer {
    // expected-error @below {{expected the same work axes in both roles}}
    tile.for_tiles (%i, %j) over [4, 4] step [1, 1] {}
  } consumer {
    tile.for_tiles (%i) over [4] step [1] {}
  }
}
