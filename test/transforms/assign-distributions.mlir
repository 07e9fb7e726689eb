// RUN: tile-opt %s --split-input-file --verify-diagnostics --tile-assign-distributions \
// RUN:   --mlir-print-local-scope | FileCheck %s

#plan = #tile.plan<spirv, subgroups = 1, subgroup_size = 16, shared_limit = 65536>
!Lines = !tile.view<N x f32, contiguous 0, align 16, line 4>
!Part = !tile.tile<64xf32>

// CHECK-LABEL: @lanes_take_whole_lines
tile.kernel @lanes_take_whole_lines<N: size>(%x: !Lines) attributes {plan = #plan} {
  tile.for_tiles (%i) over [N] step [64] {
    // CHECK: tile.load {{.+}}#tile.dist<[16 lane0, 4 reg0]>
    %values = tile.load %x[%i] : !Lines -> !Part
  }
}

// -----

#plan = #tile.plan<spirv, subgroups = 1, subgroup_size = 16, shared_limit = 65536>
!Vector = !tile.view<N x f32>
!Part = !tile.tile<64xf32>

// CHECK-LABEL: @lanes_take_single_elements
tile.kernel @lanes_take_single_elements<N: size>(%x: !Vector) attributes {plan = #plan} {
  tile.for_tiles (%i) over [N] step [64] {
    // CHECK: tile.load {{.+}}#tile.dist<[4 reg0, 16 lane0]>
    %values = tile.load %x[%i] : !Vector -> !Part
  }
}

// -----

#strided = #tile.dist<[4 reg0, 16 lane0]>
#pair = #tile.plan<spirv, subgroups = 2, subgroup_size = 16, shared_limit = 65536>
!Lines = !tile.view<N x f32, contiguous 0, align 16, line 4>
!Strided = !tile.tile<64xf32, #strided>

// CHECK-LABEL: @user_is_obeyed_in_each_subgroup
tile.kernel @user_is_obeyed_in_each_subgroup<N: size>(%x: !Lines) attributes {plan = #pair} {
  tile.for_tiles (%i) over [N] step [64] {
    // CHECK: tile.load {{.+}}#tile.dist<[4 reg0, 16 lane0], copies [2 sub0]>
    %values = tile.load %x[%i] : !Lines -> !Strided
  }
}

// -----

#plan = #tile.plan<spirv, subgroups = 1, subgroup_size = 16, shared_limit = 65536>
!Vector = !tile.view<N x f32>
!Lines = !tile.view<N x f32, contiguous 0, align 16, line 4>
!Part = !tile.tile<64xf32>

// CHECK-LABEL: @loop_keeps_one_distribution
tile.kernel @loop_keeps_one_distribution<N: size>(%x: !Lines, %y: !Vector) attributes {plan = #plan} {
  tile.for_tiles (%i) over [N] step [64] {
    %values = tile.load %x[%i] : !Lines -> !Part
    // CHECK: scf.for {{.+}}#tile.dist<[16 lane0, 4 reg0]>
    // CHECK-NOT: tile.redistribute
    // CHECK: tile.store {{.+}}#tile.dist<[16 lane0, 4 reg0]>
    %power = scf.for %k = %i to %i step %i iter_args(%acc = %values) -> !Part {
      %next = tile.mul %acc, %values : !Part
      scf.yield %next : !Part
    }
    tile.store %power, %y[%i] : !Part, !Vector
  }
}

// -----

#fragment = #tile.dist<[2 reg0, 8 lane0], [4 lane1, 2 reg1]>
#pair = #tile.plan<spirv, subgroups = 2, subgroup_size = 16, shared_limit = 65536>

!Fragment = !tile.tile<16x8xf32, #fragment>

// CHECK-LABEL: @spreads_without_moving
tile.kernel @spreads_without_moving() attributes {plan = #pair} {
  tile.for_tiles (%i) over [256] step [64] {
    %values = tile.iota 0 : !Fragment
    // CHECK: tile.transpose {{.+}} to !tile.tile<8x16xf32, #tile.dist<[4 lane1, 2 reg1], [2 reg0, 8 lane0]>>
    %turned = tile.transpose %values [1, 0] : !Fragment to !tile.tile<8x16xf32>
    // CHECK: tile.reduce {{.+}} to !tile.tile<16xf32, #tile.dist<[2 reg0, 8 lane0], copies [4 lane1]>>
    %sums = tile.reduce add %values along 1 : !Fragment to !tile.tile<16xf32>
    // CHECK: tile.slice {{.+}} to !tile.tile<8x8xf32, #tile.dist<[1 reg0, 8 lane0], [4 lane1, 2 reg1]>>
    %lower = tile.slice %values [8, 0] : !Fragment to !tile.tile<8x8xf32>
  }
}

// -----

!Square = !tile.tile<64x64xf32>
!Rows = !tile.view<256x256xf32, contiguous 1, align 16, line 4>
#wide = #tile.plan<spirv, subgroups = 8, subgroup_size = 16, shared_limit = 65536>

// CHECK-LABEL: @scattered_store_is_converted
tile.kernel @scattered_store_is_converted(%x: !Rows, %y: !Rows) attributes {plan = #wide} {
  tile.for_tiles (%i) over [256] step [64] {
    // CHECK: tile.load {{.+}} -> !tile.tile<64x64xf32, [[COALESCED:.+]]>
    %block = tile.load %x[%i, %i] : !Rows -> !Square
    // CHECK: %[[LINES:.+]] = tile.redistribute {{.+}} to !tile.tile<64x64xf32, [[COALESCED]]>
    // CHECK-NEXT: tile.store %[[LINES]]
    %turned = tile.transpose %block [1, 0] : !Square to !Square
    tile.store %turned, %y[%i, %i] : !Square, !Rows
  }
}

// -----

#row = #tile.dist<[16 lane0, 4 reg0]>
#strided = #tile.dist<[4 reg0, 16 lane0]>
#plan = #tile.plan<spirv, subgroups = 1, subgroup_size = 16, shared_limit = 65536>
!Row = !tile.tile<64xf32, #row>
!Strided = !tile.tile<64xf32, #strided>

tile.kernel @shuffle_in_a_loop() attributes {plan = #plan} {
  tile.for_tiles (%i) over [256] step [64] {
    %row = tile.iota 0 : !Row
    %outside = tile.redistribute %row : !Row to !Strided
    scf.for %k = %i to %i step %i {
      // expected-remark @below {{at every step of a loop, this tile moves between lanes}}
      %inside = tile.redistribute %row : !Row to !Strided
    }
  }
}

// -----

#pair = #tile.plan<spirv, subgroups = 2, subgroup_size = 16, shared_limit = 65536>

tile.kernel @shared_memory_in_a_loop() attributes {plan = #pair} {
  tile.for_tiles (%i) over [256] step [64] {
    %values = tile.iota 0 : !tile.tile<32xf32, #tile.dist<[2 sub0, 16 lane0]>>
    scf.for %k = %i to %i step %i {
      // expected-remark @below {{at every step of a loop, this tile moves through shared memory}}
      %mixed = tile.redistribute %values
          : !tile.tile<32xf32, #tile.dist<[2 sub0, 16 lane0]>>
          to !tile.tile<32xf32, #tile.dist<[16 lane0, 2 sub0]>>
    }
  }
}

// -----

#fragment = #tile.dist<[2 reg0, 8 lane0], [4 lane1, 2 reg1]>
#plan = #tile.plan<spirv, subgroups = 1, subgroup_size = 16, shared_limit = 65536>

tile.kernel @too_few_threads() attributes {plan = #plan} {
  tile.for_tiles (%i) over [256] step [64] {
    // expected-error @below {{cannot spread a distribution of 32 threads over a workgroup of 16}}
    %values = tile.iota 0 : !tile.tile<16x8xf32, #fragment>
  }
}

// -----

#plan = #tile.plan<spirv, subgroups = 1, subgroup_size = 16, shared_limit = 65536>

tile.kernel @too_many_registers() attributes {plan = #plan} {
  tile.for_tiles (%i) over [256] step [64] {
    // expected-error @below {{this tile needs 282 registers in each of 16 threads, but the device has 256}}
    %values = tile.iota 0 : !tile.tile<4096xf32>
  }
}

// -----

#plan = #tile.plan<spirv, subgroups = 1, subgroup_size = 16, shared_limit = 65536>
!Vector = !tile.view<N x f32>
!Parts = !tile.iterator<64xf32>

tile.kernel @iterator_left<N: size>(%x: !Vector) attributes {plan = #plan} {
  tile.for_tiles (%i) over [N] step [64] {
    // expected-error @below {{run tile-lower-iterators first}}
    %parts = tile.iterator %x[%i] : !Vector -> !Parts
  }
}
