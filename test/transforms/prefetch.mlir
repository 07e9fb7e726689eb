// RUN: tile-opt %s --tile-assign-distributions --tile-prefetch | FileCheck %s

#plan = #tile.plan<spirv, subgroups = 1, subgroup_size = 16, shared_limit = 65536>
#staged = #tile.plan<spirv, subgroups = 1, subgroup_size = 16, shared_limit = 65536, stages = 2>
#looking = #tile.plan<spirv, subgroups = 1, subgroup_size = 16, shared_limit = 65536, lookahead = 3>
!Vector = !tile.view<N x f32>
!Part = !tile.tile<64xf32>

// CHECK-LABEL: @loads_a_step_early
tile.kernel @loads_a_step_early<N: size>(%x: !Vector, %y: !Vector, %end: index, %step: index) attributes {plan = #staged} {
  tile.for_tiles (%i) over [N] step [64] {
    // The load past the last step is checked, whatever the source promised.
    // CHECK: tile.for_tiles (%[[I:.+]]) over
    // CHECK-NEXT: %[[FIRST:.+]] = tile.load %x[%[[I]]] :
    // CHECK-NEXT: scf.for %[[K:.+]] = {{.+}} iter_args(%[[VALUES:.+]] = %[[FIRST]])
    // CHECK-NEXT: %[[AHEAD:.+]] = arith.addi %[[K]], %step
    // CHECK-NEXT: %[[NEXT:.+]] = tile.load %x[%[[AHEAD]]] :
    // CHECK-NEXT: tile.store %[[VALUES]], %y[%[[K]]]
    // CHECK-NEXT: scf.yield %[[NEXT]]
    scf.for %k = %i to %end step %step {
      %values = tile.load %x[%k] unchecked {ahead} : !Vector -> !Part
      tile.store %values, %y[%k] : !Part, !Vector
    }
  }
}

// CHECK-LABEL: @unmarked_load_stays
tile.kernel @unmarked_load_stays<N: size>(%x: !Vector, %end: index, %step: index) attributes {plan = #staged} {
  tile.for_tiles (%i) over [N] step [64] {
    // CHECK-NOT: tile.load
    // CHECK: scf.for
    // CHECK-NEXT: tile.load
    scf.for %k = %i to %end step %step {
      %values = tile.load %x[%k] : !Vector -> !Part
    }
  }
}

// CHECK-LABEL: @one_stage
tile.kernel @one_stage<N: size>(%x: !Vector, %end: index, %step: index) attributes {plan = #plan} {
  tile.for_tiles (%i) over [N] step [64] {
    // CHECK-NOT: tile.load
    // CHECK: scf.for
    // CHECK-NEXT: tile.load
    scf.for %k = %i to %end step %step {
      %values = tile.load %x[%k] {ahead} : !Vector -> !Part
    }
  }
}

// CHECK-LABEL: @looks_ahead
tile.kernel @looks_ahead<N: size>(%x: !tile.view<N x f32, contiguous 0>, %at: index) attributes {plan = #looking} {
  tile.for_tiles (%i) over [N] step [64] {
    // CHECK: tile.load %x[%[[I:.+]]]
    // CHECK: %[[LATER:.+]] = arith.addi %[[I]], %c192
    // CHECK-NEXT: tile.prefetch %x[%[[LATER]]] window [64]
    // CHECK-NEXT: tile.load %x[%at]
    // CHECK-NOT: tile.prefetch
    %own = tile.load %x[%i] : !tile.view<N x f32, contiguous 0> -> !Part
    %common = tile.load %x[%at] : !tile.view<N x f32, contiguous 0> -> !Part
  }
}
