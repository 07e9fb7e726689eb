// A kernel written at the scheduled level is lowered as it stands.

// RUN: tile-opt %s --tile-pipeline="target=sm_80 from=scheduled to=code" \
// RUN:   | FileCheck %s --implicit-check-not=bar.sync

// CHECK: .entry tile_square(
// CHECK: .reqntid 32
// CHECK: ld.global.v4.b32
// CHECK: st.shared.v4.b32
// CHECK: bar.sync 0;
// CHECK-COUNT-2: ldmatrix
// CHECK-COUNT-2: mma.sync.aligned.m16n8k16
// CHECK-COUNT-4: st.global.v2.b32

#warp = #tile.plan<sm_80, subgroups = 1, subgroup_size = 32, shared_limit = 65536>
!Halves = !tile.view<256x256xf16, contiguous 1, align 16, line 8>

!Out = !tile.view<256x256xf32, contiguous 1, align 16, line 4>
!Factor = !tile.tile<16x16xf16, #tile.dist<[16 lane0], [2 lane1, 8 reg0]>>
!Staged = !tile.shared<16x16xf16, <contiguous = 1, swizzle = 32>>
!Sum = !tile.tile<16x16xf32, #tile.dist<[2 reg1, 8 lane0], [2 reg0, 4 lane1, 2 reg2]>>

tile.kernel @square(%x: !Halves, %y: !Out) attributes {plan = #warp, tile.shared_bytes = 512} {
  tile.for_tiles (%i) over [256] step [16] {
    %factor = tile.load %x[%i, %i] : !Halves -> !Factor
    %staged = tile.alloc_shared 1 {tile.offset = 0} : !Staged
    tile.store_shared %factor, %staged : !Factor, !Staged
    tile.barrier
    %zeros = tile.constant 0 : !Sum
    %sum = tile.mma %staged, %staged, %zeros {instruction = "mma.sync"} : !Staged, !Staged, !Sum
    tile.store %sum, %y[%i, %i] : !Sum, !Out
  }
}
