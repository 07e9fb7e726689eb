// RUN: tile-opt %s --split-input-file --verify-diagnostics --tile-ptx-anchor-products \
// RUN:   --tile-assign-distributions --tile-stage-operands --tile-allocate-shared --tile-ptx-select \
// RUN:   | FileCheck %s --implicit-check-not=tile.mma --implicit-check-not=tile.ring

#warp = #tile.plan<sm_80, subgroups = 1, subgroup_size = 32, shared_limit = 65536>

!Left = !tile.shared<16x16xbf16, <contiguous = 1, swizzle = 32>>
!Sum = !tile.tile<16x16xf32>

// CHECK-LABEL: @one_warp
// CHECK: tile.lane.unpack
// CHECK: "ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16
// CHECK: "ldmatrix.sync.aligned.m8n8.x4.shared.b16
// CHECK-COUNT-2: "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {{.+}} {in_place}
// CHECK-NEXT: tile.lane.pack
tile.kernel @one_warp() attributes {plan = #warp} {
  tile.for_tiles (%i) over [256] step [64] {
    %buffer = tile.alloc_shared 1 : !Left
    %zeros = tile.constant 0 : !Sum
    %sum = tile.mma %buffer, %buffer, %zeros {instruction = "mma.sync"} : !Left, !Left, !Sum
  }
}

// -----

#hopper = #tile.plan<sm_90a, subgroups = 4, subgroup_size = 32, shared_limit = 232448, stages = 2>

// CHECK-LABEL: @warpgroup
tile.kernel @warpgroup() attributes {plan = #hopper} {
  tile.for_tiles (%i) over [256] step [64] {
    // CHECK: "griddepcontrol.wait;"
    // CHECK: tile.store_shared
    // CHECK-NEXT: "fence.proxy.async.shared::cta;"
    // CHECK: tile.store_shared
    // CHECK-NEXT: "fence.proxy.async.shared::cta;"
    // CHECK: wgmma.fence.sync.aligned;
    // CHECK-COUNT-4: wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16
    // CHECK-SAME: wgmma.commit_group.sync.aligned;\0A}"
    // CHECK: "wgmma.wait_group.sync.aligned 0;"({{.+}}) {in_place}
    %a = tile.iota 0 : !tile.tile<64x64xf16>
    %zeros = tile.constant 0 : !tile.tile<64x64xf32>
    %sum = tile.mma %a, %a, %zeros {async, instruction = "wgmma"}
        : !tile.tile<64x64xf16>, !tile.tile<64x64xf16>, !tile.tile<64x64xf32>
    %done = tile.mma_wait %sum pending 0 : !tile.tile<64x64xf32>
  }
}

// -----

#hopper = #tile.plan<sm_90a, subgroups = 4, subgroup_size = 32, shared_limit = 232448, stages = 2>
!Halves = !tile.view<256x256xf16, contiguous 1, align 16, line 8>
!Buffer = !tile.shared<64x64xf16, <contiguous = 1, swizzle = 128>>

// CHECK-LABEL: @full_and_free_barriers
tile.kernel @full_and_free_barriers(%x: !Halves) attributes {plan = #hopper} {
  %map = tile.tensor_map %x lines 32 width 64 : !Halves
  %buffer = tile.alloc_shared 1 : !Buffer
  // One producer fills a slot, and four warps free it.
  // CHECK: "mbarrier.init.shared::cta.b64 [$0], 1;"
  // CHECK: "mbarrier.init.shared::cta.b64 [$0], 4;"
  // CHECK: "bar.sync 0;"
  %ring = tile.ring 1
  tile.roles extra_subgroups 1 producer {
    tile.for_tiles (%i) over [256] step [64] {
      // CHECK: mbarrier.try_wait.parity
      // CHECK: "mbarrier.arrive.expect_tx.shared::cta.b64 _, [$0], $1;"({{.+}}, %c8192_i32
      %slot = tile.ring_acquire %ring bytes 8192
      // CHECK-COUNT-2: "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [
      tile.copy_async %map[%i, %i] to %buffer signal %ring[%slot] : !Buffer
    }
  // CHECK: } consumer {
  } consumer {
    tile.for_tiles (%i) over [256] step [64] {
      // CHECK: mbarrier.try_wait.parity
      %slot = tile.ring_wait %ring
      // CHECK: mbarrier.arrive.shared::cta.b64
      tile.ring_release %ring
    }
  }
}

// -----

#warp = #tile.plan<sm_80, subgroups = 1, subgroup_size = 32, shared_limit = 65536>
!Buffer = !tile.shared<64x64xf16, <contiguous = 1, swizzle = 128>>

tile.kernel @wgmma_on_ampere() attributes {plan = #warp} {
  tile.for_tiles (%i) over [256] step [64] {
    %buffer = tile.alloc_shared 1 : !Buffer
    %zeros = tile.constant 0 : !tile.tile<64x64xf32>
    // expected-error @below {{instruction "wgmma" does not take these operands on this target}}
    %sum = tile.mma %buffer, %buffer, %zeros {instruction = "wgmma"} : !Buffer, !Buffer, !tile.tile<64x64xf32>
  }
}

// -----

#hopper = #tile.plan<sm_90a, subgroups = 4, subgroup_size = 32, shared_limit = 232448, stages = 2>
!Halves = !tile.view<256x256xf16, contiguous 1, align 16, line 8>
!Buffer = !tile.shared<64x64xf16, <contiguous = 1, swizzle = 128>>

tile.kernel @store_of_no_fragments(%x: !Halves) attributes {plan = #hopper} {
  %map = tile.tensor_map %x lines 16 width 64 : !Halves
  %buffers = tile.alloc_shared 4 : !Buffer
  tile.for_tiles (%i) over [256] step [64] {
    %values = tile.iota 0 : !tile.tile<64x64xf16>
    // expected-error @below {{expected whole rows of 16-bit fragments, and swizzled buffers}}
    tile.store_async %values, %x[%i, %i] by %map through %buffers : !tile.tile<64x64xf16>, !Halves, !Buffer
  }
}

// -----

#spread = #tile.plan<sm_90a, subgroups = 4, subgroup_size = 32, shared_limit = 232448, spread = 2>

// expected-error @below {{a spread workgroup cannot have products, roles or clusters, or be persistent}}
tile.kernel @spread_product() attributes {plan = #spread} {
  tile.for_tiles (%i) over [256] step [64] {
    %a = tile.iota 0 : !tile.tile<16x16xf32>
    %b = tile.mma %a, %a, %a : !tile.tile<16x16xf32>, !tile.tile<16x16xf32>, !tile.tile<16x16xf32>
  }
}

// -----

#hopper = #tile.plan<sm_90a, subgroups = 4, subgroup_size = 32, shared_limit = 232448>

tile.kernel @narrow_baton() attributes {plan = #hopper} {
  tile.for_tiles (%i) over [256] step [64] {
    %halves = tile.iota 0 : !tile.tile<64x64xf16>
    // expected-error @below {{expected tiles of 32-bit elements}}
    tile.pass_baton %halves : !tile.tile<64x64xf16>
  }
}
