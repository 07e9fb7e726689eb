// RUN: tile-opt %s --verify-diagnostics --tile-assign-distributions --tile-stage-operands | FileCheck %s

#plan = #tile.plan<spirv, subgroups = 1, subgroup_size = 16, shared_limit = 65536>
#warp = #tile.plan<sm_80, subgroups = 1, subgroup_size = 32, shared_limit = 65536>
!Halves = !tile.view<256x256xf16, contiguous 1, align 16, line 8>
!Buffer = !tile.shared<64x64xf16, <contiguous = 1, swizzle = 128>>

!Left = !tile.tile<16x32xf16>
!Right = !tile.tile<32x64xf16>
!Sum = !tile.tile<16x64xf32>

// CHECK-LABEL: @multiply_adds_read_a_line_each_step
tile.kernel @multiply_adds_read_a_line_each_step(%x: !Halves) attributes {plan = #plan} {
  tile.for_tiles (%i) over [256] step [64] {
    // CHECK: %[[LEFT:.+]] = tile.load
    // CHECK: %[[RIGHT:.+]] = tile.load
    %left = tile.load %x[%i, %i] : !Halves -> !Left
    %right = tile.load %x[%i, %i] : !Halves -> !Right
    %zeros = tile.constant 0 : !Sum
    // CHECK: %[[A:.+]] = tile.alloc_shared 1 : !tile.shared<16x32xf16, <contiguous = 0, pad = 8>>
    // CHECK-NEXT: tile.store_shared %[[LEFT]], %[[A]]
    // CHECK-NEXT: %[[B:.+]] = tile.alloc_shared 1 : !tile.shared<32x64xf16, <contiguous = 1, pad = 8>>
    // CHECK-NEXT: tile.store_shared %[[RIGHT]], %[[B]]
    // CHECK-NEXT: tile.mma %[[A]], %[[B]]
    %sum = tile.mma %left, %right, %zeros : !Left, !Right, !Sum
  }
}

// CHECK-LABEL: @instructions_read_swizzled_lines
tile.kernel @instructions_read_swizzled_lines(%x: !Halves) attributes {plan = #warp} {
  tile.for_tiles (%i) over [256] step [64] {
    %left = tile.load %x[%i, %i] : !Halves -> !Left
    %right = tile.load %x[%i, %i] : !Halves -> !Right
    %zeros = tile.constant 0 : !Sum
    // CHECK: tile.alloc_shared 1 : !tile.shared<16x32xf16, <contiguous = 1, swizzle = 64>>
    // CHECK: tile.alloc_shared 1 : !tile.shared<32x64xf16, <contiguous = 1, swizzle = 128>>
    %sum = tile.mma %left, %right, %zeros {instruction = "mma.sync"} : !Left, !Right, !Sum
  }
}

// CHECK-LABEL: @buffers_stay
tile.kernel @buffers_stay() attributes {plan = #warp} {
  tile.for_tiles (%i) over [256] step [64] {
    // CHECK: %[[BUFFER:.+]] = tile.alloc_shared
    // CHECK-NOT: tile.alloc_shared
    // CHECK: tile.mma %[[BUFFER]], %[[BUFFER]]
    %buffer = tile.alloc_shared 1 : !Buffer
    %zeros = tile.constant 0 : !tile.tile<64x64xf32>
    %sum = tile.mma %buffer, %buffer, %zeros : !Buffer, !Buffer, !tile.tile<64x64xf32>
  }
}
