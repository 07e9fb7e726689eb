// RUN: tile-opt %s --split-input-file --verify-diagnostics

!Buffer = !tile.shared<64x64xf16, <contiguous = 1, swizzle = 128>>

func.func @no_buffers() {
  // expected-error @below {{whose minimum value is 1}}
  %buffers = tile.alloc_shared 0 : !Buffer
  return
}

// -----

!Buffer = !tile.shared<64x64xf16, <contiguous = 1, swizzle = 128>>

func.func @stage_of_unknown_buffers(%buffers: !Buffer, %slot: i32) {
  // expected-error @below {{expects the result of a tile.alloc_shared}}
  %buffer = tile.stage %buffers[%slot] : !Buffer
  return
}

// -----

!Block = !tile.tile<8x32xf32>
!Buffer = !tile.shared<64x64xf16, <contiguous = 1, swizzle = 128>>

func.func @buffer_of_another_shape(%block: !Block, %buffer: !Buffer) {
  // expected-error @below {{expects a buffer like '!tile.tile<8x32xf32>'}}
  tile.store_shared %block, %buffer : !Block, !Buffer
  return
}

// -----

!Matrix = !tile.view<?x?xf32>

tile.kernel @map_of_unaligned_view(%x: !Matrix) {
  // expected-error @below {{expects a view of 2 to 5 axes, aligned to 16 bytes and contiguous along one of the last two}}
  %map = tile.tensor_map %x lines 8 width 32 : !Matrix
  tile.for_tiles (%i) over [4] step [1] {}
}

// -----

!Halves = !tile.view<256x256xf16, contiguous 1, align 16, line 8>

tile.kernel @map_of_odd_lines(%x: !Halves) {
  // expected-error @below {{expects a multiple of 8 lines, of 32, 64 or 128 bytes}}
  %map = tile.tensor_map %x lines 8 width 24 : !Halves
  tile.for_tiles (%i) over [4] step [1] {}
}

// -----

tile.kernel @ring_in_work_loop() {
  tile.for_tiles (%i) over [256] step [64] {
    // expected-error @below {{expects parent op 'tile.kernel'}}
    %ring = tile.ring 2
  }
}

// -----

!Buffer = !tile.shared<64x64xf16, <contiguous = 1, swizzle = 128>>

func.func @copy_from_unknown_map(%map: !tile.tensor_map, %i: index, %buffer: !Buffer, %ring: !tile.ring, %slot: i32) {
  // expected-error @below {{expects the result of a tile.tensor_map}}
  tile.copy_async %map[%i, %i] to %buffer signal %ring[%slot] : !Buffer
  return
}

// -----

!Halves = !tile.view<256x256xf16, contiguous 1, align 16, line 8>
!Buffer = !tile.shared<64x64xf16, <contiguous = 1, swizzle = 128>>

tile.kernel @multicast_of_one_box(%x: !Halves, %slot: i32) {
  %map = tile.tensor_map %x lines 64 width 64 : !Halves
  %buffer = tile.alloc_shared 1 : !Buffer
  %ring = tile.ring 1
  tile.for_tiles (%i) over [4] step [1] {
    // expected-error @below {{with boxes of 64 lines of 64}}
    tile.copy_async %map[%i, %i] to %buffer signal %ring[%slot] multicast : !Buffer
  }
}

// -----

!Halves = !tile.view<256x256xf16, contiguous 1, align 16, line 8>
!Buffer = !tile.shared<64x64xf16, <contiguous = 1, swizzle = 128>>

tile.kernel @store_through_narrow_boxes(%x: !Halves) {
  %map = tile.tensor_map %x lines 16 width 32 : !Halves
  %buffer = tile.alloc_shared 1 : !Buffer
  tile.for_tiles (%i) over [4] step [1] {
    %zeros = tile.constant 0 : !tile.tile<64x64xf16>
    // expected-error @below {{with boxes of 16 lines of 32}}
    tile.store_async %zeros, %x[%i, %i] by %map through %buffer : !tile.tile<64x64xf16>, !Halves, !Buffer
  }
}

// -----

func.func @prefetch_without_lines(%x: !tile.view<?xf32>, %i: index) {
  // expected-error @below {{expects a view with a contiguous axis}}
  tile.prefetch %x[%i] window [64] : !tile.view<?xf32>
  return
}

// -----

// expected-error @below {{a pool needs sm_90a, 2 to 8 splits, and no cluster or spread}}
#plan = #tile.plan<sm_90a, subgroups = 4, subgroup_size = 32, shared_limit = 1024, splits = 9, pool = 1>

// -----

// expected-error @below {{least_rows needs one split, or a pool}}
#plan = #tile.plan<sm_90a, subgroups = 4, subgroup_size = 32, shared_limit = 1024, splits = 2, least_rows = 8>

// -----

tile.kernel @extent_after_a_write(%x: !tile.view<4x4xf32>, %value: f32) {
  tile.for_tiles (%i, %j) over [4, 4] step [1, 1] {
    tile.store %value, %x[%i, %j] : f32, !tile.view<4x4xf32>
    // expected-error @below {{must come before any write, and only once}}
    tile.row_extent %i
  }
}

// -----

tile.kernel @end_of_a_scalar(%x: !tile.view<4xf32>, %value: f32) {
  tile.for_tiles (%i) over [4] step [1] {
    // expected-error @below {{takes 'until' only for a checked access to a tile}}
    tile.store %value, %x[%i] until %i : f32, !tile.view<4xf32>
  }
}
