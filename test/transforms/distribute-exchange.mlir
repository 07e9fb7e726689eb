// RUN: tile-opt %s --tile-allocate-shared --tile-distribute \
// RUN:   | FileCheck %s --implicit-check-not=tile.lane.shuffle --implicit-check-not=tile.barrier

#row = #tile.dist<[16 lane0, 4 reg0]>
#strided = #tile.dist<[4 reg0, 16 lane0]>
#plan = #tile.plan<spirv, subgroups = 1, subgroup_size = 16, shared_limit = 65536>
#pair = #tile.plan<spirv, subgroups = 2, subgroup_size = 16, shared_limit = 65536>
!Row = !tile.tile<64xf32, #row>
!Strided = !tile.tile<64xf32, #strided>

!Swapped = !tile.tile<64xf32, #tile.dist<[16 lane0, 2 reg1, 2 reg0]>>
!Pairs = !tile.tile<32xf32, #tile.dist<[2 reg0, 16 lane0]>>
!Blocks = !tile.tile<32xf32, #tile.dist<[2 sub0, 16 lane0]>>
!Mixed = !tile.tile<32xf32, #tile.dist<[16 lane0, 2 sub0]>>

// CHECK-LABEL: @tile_rename
tile.kernel @rename(%a: f32, %b: f32, %c: f32, %d: f32) attributes {plan = #plan} {
  tile.for_tiles (%i) over [256] step [64] {
    // CHECK: %[[A:.+]] = arith.bitcast %arg0
    // CHECK: %[[B:.+]] = arith.bitcast %arg1
    // CHECK: %[[C:.+]] = arith.bitcast %arg2
    // CHECK: %[[D:.+]] = arith.bitcast %arg3
    // CHECK: arith.negf %[[A]]
    // CHECK-NEXT: arith.negf %[[C]]
    // CHECK-NEXT: arith.negf %[[B]]
    // CHECK-NEXT: arith.negf %[[D]]
    %row = tile.lane.pack %a, %b, %c, %d : f32, f32, f32, f32 -> !Row
    %swapped = tile.redistribute %row : !Row to !Swapped
    %negated = tile.neg %swapped : !Swapped
  }
}

// CHECK-LABEL: @tile_register_slice
tile.kernel @register_slice(%a: f32, %b: f32, %c: f32, %d: f32) attributes {plan = #plan} {
  tile.for_tiles (%i) over [256] step [64] {
    // CHECK: %[[C:.+]] = arith.bitcast %arg2
    // CHECK: %[[D:.+]] = arith.bitcast %arg3
    // CHECK: arith.negf %[[C]]
    // CHECK-NEXT: arith.negf %[[D]]
    %strided = tile.lane.pack %a, %b, %c, %d : f32, f32, f32, f32 -> !Strided
    %half = tile.register_slice %strided [32] window : !Strided to !Pairs
    %negated = tile.neg %half : !Pairs
  }
}

// CHECK-LABEL: @tile_select_from_own_copy
tile.kernel @select_from_own_copy() attributes {plan = #plan} {
  tile.for_tiles (%i) over [256] step [64] {
    %everywhere = tile.iota 0 : !tile.tile<2xf32, #tile.dist<[2 reg0], copies [16 lane0]>>
    // CHECK: arith.select
    %own = tile.redistribute %everywhere
        : !tile.tile<2xf32, #tile.dist<[2 reg0], copies [16 lane0]>>
        to !tile.tile<2xf32, #tile.dist<[2 lane1], copies [8 lane0]>>
  }
}

// CHECK-LABEL: @tile_shuffle
// CHECK-SAME: tile.shared_bytes = 0
tile.kernel @shuffle() attributes {plan = #plan} {
  tile.for_tiles (%i) over [256] step [64] {
    %pairs = tile.iota 0 : !Pairs
    // Each of two registers may come from either of two.
    // CHECK-COUNT-4: tile.lane.shuffle
    %runs = tile.redistribute %pairs : !Pairs to !tile.tile<32xf32, #tile.dist<[16 lane0, 2 reg0]>>
  }
}

// CHECK-LABEL: @tile_shared
// CHECK-SAME: tile.shared_bytes = 128
tile.kernel @shared() attributes {plan = #pair} {
  tile.for_tiles (%i) over [256] step [64] {
    %blocks = tile.iota 0 : !Blocks
    // CHECK: tile.lane.store {{.+}} to !tile.pointer<shared>
    // CHECK-NEXT: tile.barrier
    // CHECK: tile.lane.load {{.+}} from !tile.pointer<shared>
    %mixed = tile.redistribute %blocks : !Blocks to !Mixed
  }
}

// CHECK-LABEL: @tile_reduce_within_a_subgroup
tile.kernel @reduce_within_a_subgroup() attributes {plan = #plan} {
  tile.for_tiles (%i) over [256] step [64] {
    %row = tile.iota 0 : !Row
    // CHECK-COUNT-3: arith.maxnumf
    // CHECK-COUNT-4: tile.lane.shuffle
    %top = tile.reduce max %row along 0 : !Row to f32
  }
}

// CHECK-LABEL: @tile_reduce_across_subgroups
tile.kernel @reduce_across_subgroups() attributes {plan = #pair} {
  tile.for_tiles (%i) over [256] step [64] {
    %blocks = tile.iota 0 : !Blocks
    // CHECK-COUNT-4: tile.lane.shuffle
    // CHECK: tile.lane.store {{.+}} if
    // CHECK-NEXT: tile.barrier
    // CHECK-COUNT-2: tile.lane.load
    // CHECK: arith.addf
    %sum = tile.reduce add %blocks along 0 : !Blocks to f32
  }
}
