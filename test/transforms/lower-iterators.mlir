// RUN: tile-opt %s --split-input-file --verify-diagnostics --tile-lower-iterators | FileCheck %s

#plan = #tile.plan<spirv, subgroups = 1, subgroup_size = 16, shared_limit = 65536>
!Matrix = !tile.view<?x?xf32>
!Block = !tile.tile<8x32xf32>
!Windows = !tile.iterator<8x32xf32>

// CHECK-LABEL: @fold
tile.kernel @fold(%x: !tile.view<64x100xf32>, %y: !Matrix, %fill: f32) attributes {plan = #plan} {
  tile.for_tiles (%i) over [256] step [64] {
    %zero = tile.constant 0 : index
    %windows = tile.iterator %x[%i, %zero] along 1 fill %fill : !tile.view<64x100xf32> -> !Windows
    // CHECK: tile.for_tiles (%[[I:.+]]) over
    // CHECK: scf.for %[[STEP:.+]] = %c0 to %c4 step %c1
    tile.fold (%window = %windows : !Windows) {
      // CHECK: %[[COLUMN:.+]] = arith.muli %[[STEP]], %c32
      // CHECK: tile.load %x[%[[I]], %[[COLUMN]]] fill %fill {ahead}
      %block = tile.load_window %window : !Block
      tile.store %block, %y[%i, %i] : !Block, !Matrix
    }
  }
}

// -----

#plan = #tile.plan<spirv, subgroups = 1, subgroup_size = 16, shared_limit = 65536>
!Vector = !tile.view<N x f32>
!Part = !tile.tile<64xf32>
!Parts = !tile.iterator<64xf32>

// CHECK-LABEL: @written_view_is_not_read_ahead
tile.kernel @written_view_is_not_read_ahead<N: size>(%x: !Vector) attributes {plan = #plan} {
  tile.for_tiles (%i) over [N] step [64] {
    %parts = tile.iterator %x[%i] along 0 unchecked : !Vector -> !Parts
    tile.fold (%part = %parts : !Parts) {
      // CHECK: tile.load %x[%{{.+}}] unchecked :
      %values = tile.load_window %part : !Part
      tile.store %values, %x[%i] : !Part, !Vector
    }
  }
}

// -----

#plan = #tile.plan<spirv, subgroups = 1, subgroup_size = 16, shared_limit = 65536>
!Vector = !tile.view<N x f32>
!Part = !tile.tile<64xf32>
!Parts = !tile.iterator<64xf32>

// CHECK-LABEL: @advance_by_hand
tile.kernel @advance_by_hand<N: size>(%x: !Vector, %step: index) attributes {plan = #plan} {
  tile.for_tiles (%i) over [N] step [64] {
    // CHECK: tile.for_tiles (%[[I:.+]]) over
    // CHECK: %[[MOVED:.+]] = arith.muli %step, %c2
    // CHECK: %[[ORIGIN:.+]] = arith.addi %[[I]], %[[MOVED]]
    // CHECK: tile.load %x[%[[ORIGIN]]]
    %first = tile.iterator %x[%i] along 0 step %step : !Vector -> !Parts
    %second = tile.advance %first : !Parts
    %third = tile.advance %second : !Parts
    %values = tile.load_window %third : !Part
    tile.store %values, %x[%i] : !Part, !Vector
  }
}

// -----

#plan = #tile.plan<spirv, subgroups = 1, subgroup_size = 16, shared_limit = 65536>
!Lines = !tile.view<N x f32, contiguous 0, align 16, line 4>
!Part = !tile.tile<64xf32>
!Parts = !tile.iterator<64xf32>

// CHECK-LABEL: @no_direction
tile.kernel @no_direction<N: size>(%x: !Lines, %value: f32) attributes {plan = #plan} {
  tile.for_tiles (%i) over [N] step [64] {
    %still = tile.iterator %x[%i] : !Lines -> !Parts
    %same = tile.advance %still : !Parts
    %values = tile.load_window %same : !Part
    %count = tile.step_count %same : !Parts
    %width = tile.line_size %same : !Parts
    // CHECK: tile.for_tiles (%[[I:.+]]) over
    // CHECK: tile.load %x[%[[I]]]
    // CHECK: tile.store %{{.+}}, %x[%c1]
    // CHECK: tile.store %value, %x[%c4]
    tile.store %values, %x[%count] : !Part, !Lines
    tile.store %value, %x[%width] : f32, !Lines
  }
}

// -----

#plan = #tile.plan<spirv, subgroups = 1, subgroup_size = 16, shared_limit = 65536>
!Vector = !tile.view<N x f32>

// CHECK-LABEL: @counts_down
tile.kernel @counts_down<N: size>(%x: !Vector, %value: f32) attributes {plan = #plan} {
  tile.for_tiles (%i) over [N] step [64] {
    %from = tile.constant 10 : index
    %to = tile.constant 0 : index
    %step = tile.constant -4 : index
    // CHECK: scf.for %[[N:.+]] = %c0 to %c3 step %c1
    // CHECK: %[[MOVED:.+]] = arith.muli %[[N]], %c-4
    // CHECK: %[[K:.+]] = arith.addi %[[MOVED]], %c10
    // CHECK: tile.store %value, %x[%[[K]]]
    tile.for %k = %from to %to step %step {
      tile.store %value, %x[%k] : f32, !Vector
    }
  }
}

// -----

#plan = #tile.plan<spirv, subgroups = 1, subgroup_size = 16, shared_limit = 65536>
!Vector = !tile.view<N x f32>
!Parts = !tile.iterator<64xf32>

tile.kernel @loop_swaps_iterators<N: size>(%x: !Vector, %y: !Vector) attributes {plan = #plan} {
  tile.for_tiles (%i) over [N] step [64] {
    %xs = tile.iterator %x[%i] along 0 : !Vector -> !Parts
    %ys = tile.iterator %y[%i] along 0 : !Vector -> !Parts
    %last = tile.for %k = %i to %i step %i init (%part = %xs : !Parts) {
      // expected-error @below {{expected an iterator that comes from the same tile.iterator on every path}}
      tile.yield %ys : !Parts
    }
  }
}

// -----

// expected-error @below {{expected a plan; run tile-plan first}}
tile.kernel @no_plan() {
  tile.for_tiles (%i) over [256] step [64] {
  }
}

// -----

#plan = #tile.plan<spirv, subgroups = 1, subgroup_size = 16, shared_limit = 65536>

// expected-error @below {{parameter B is open; run tile-specialize first}}
tile.kernel @open_parameter<B: int>() attributes {plan = #plan} {
  tile.for_tiles (%i) over [256] step [64] {
  }
}
