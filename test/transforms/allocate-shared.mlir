// RUN: tile-opt %s --split-input-file --verify-diagnostics --tile-allocate-shared | FileCheck %s

#plan = #tile.plan<spirv, subgroups = 1, subgroup_size = 16, shared_limit = 65536>

!Line = !tile.shared<1x64xf32, <contiguous = 1>>
!Values = !tile.tile<1x64xf32, #tile.dist<[], [4 reg0, 16 lane0]>>

// CHECK-LABEL: @lifetimes
// CHECK-SAME: tile.shared_bytes = 512
tile.kernel @lifetimes() attributes {plan = #plan} {
  tile.for_tiles (%i) over [256] step [64] {
    %values = tile.iota 1 : !Values
    // CHECK: tile.alloc_shared 1 {tile.offset = 0
    %outer = tile.alloc_shared 1 : !Line
    scf.for %k = %i to %i step %i {
      tile.store_shared %values, %outer : !Values, !Line
      // The next step needs the outer buffer again.
      // CHECK: tile.alloc_shared 1 {tile.offset = 256
      %inner = tile.alloc_shared 1 : !Line
      tile.store_shared %values, %inner : !Values, !Line
    }
    // CHECK: tile.alloc_shared 2 {tile.offset = 0
    %later = tile.alloc_shared 2 : !Line
  }
}

// -----

#hopper = #tile.plan<sm_90a, subgroups = 4, subgroup_size = 32, shared_limit = 232448, stages = 2>
!Buffer = !tile.shared<64x64xf16, <contiguous = 1, swizzle = 128>>

// CHECK-LABEL: @swizzled_buffers_go_first
// CHECK-SAME: tile.shared_bytes = 16416
tile.kernel @swizzled_buffers_go_first() attributes {plan = #hopper} {
  // CHECK: tile.ring 2 {tile.offset = 16384
  // CHECK: tile.alloc_shared 2 {tile.offset = 0
  %ring = tile.ring 2
  %buffers = tile.alloc_shared 2 : !Buffer
  tile.for_tiles (%i) over [256] step [64] {
    %slot = tile.ring_wait %ring
    %buffer = tile.stage %buffers[%slot] : !Buffer
  }
}

// -----

#pair = #tile.plan<spirv, subgroups = 2, subgroup_size = 16, shared_limit = 65536>

!Grid = !tile.tile<2x16xf16, #tile.dist<[2 sub0], [16 lane0]>>

// Two subgroups leave 16 sums each, in f32.
// CHECK-LABEL: @scratch
// CHECK-SAME: tile.shared_bytes = 128
tile.kernel @scratch() attributes {plan = #pair} {
  tile.for_tiles (%i) over [256] step [64] {
    %values = tile.iota 1 : !Grid
    // CHECK: along 0 {tile.offset = 0
    %columns = tile.reduce add %values along 0
        : !Grid to !tile.tile<16xf16, #tile.dist<[16 lane0], copies [2 sub0]>>
    // CHECK: along 1 :
    %rows = tile.reduce add %values along 1
        : !Grid to !tile.tile<2xf16, #tile.dist<[2 sub0], copies [16 lane0]>>
  }
}

// -----

#plan = #tile.plan<spirv, subgroups = 1, subgroup_size = 16, shared_limit = 65536>
!Buffer = !tile.shared<64x64xf16, <contiguous = 1, swizzle = 128>>

tile.kernel @beyond_the_device() attributes {plan = #plan} {
  tile.for_tiles (%i) over [256] step [64] {
    // expected-error @below {{the kernel needs 73728 bytes of shared memory, but the device has 65536}}
    %buffers = tile.alloc_shared 9 : !Buffer
  }
}

// -----

#plan = #tile.plan<spirv, subgroups = 1, subgroup_size = 16, shared_limit = 65536>
!Part = !tile.tile<64xf32>

tile.kernel @no_distribution() attributes {plan = #plan} {
  tile.for_tiles (%i) over [256] step [64] {
    // expected-error @below {{expected a distribution over 16 threads; run tile-assign-distributions first}}
    %values = tile.iota 0 : !Part
  }
}
