// RUN: tile-opt %s --tile-specialize --tile-plan | FileCheck %s
// RUN: tile-opt %s --tile-specialize --tile-plan="target=sm_80 plan='BM=3 BN=5000 subgroups=2 group-rows=4'" \
// RUN:   | FileCheck %s --check-prefix=PINNED
// RUN: tile-opt %root/lib/Kernels/gemm.mlir --tile-specialize="define=T=f16,O=f16 aligned" \
// RUN:   --tile-plan="target=sm_90a plan='tile=64x96x32 splits=3 stages=5 cluster=2 cluster-axis=1'" \
// RUN:   | FileCheck %s --check-prefix=GEMM

// GEMM: @gemm<M: size, N: size, K: size>
// GEMM-SAME: #tile.plan<sm_90a, subgroups = 4, {{.+}}, splits = 3, stages = 5, cluster = 2, cluster_axis = 1
// GEMM: over [M, N] step [64, 96]
// GEMM: tile.mma {{.+}} : !tile.tile<64x32xf16>, !tile.tile<32x96xf16>, !tile.tile<64x96xf32>

// RUN: not tile-opt %s --tile-plan 2>&1 | FileCheck %s --check-prefix=EARLY
// EARLY: error: run tile-specialize first
// RUN: not tile-opt %s --tile-specialize --tile-plan="target=sm_13" 2>&1 | FileCheck %s --check-prefix=TARGET
// TARGET: error: unknown target 'sm_13'
// RUN: not tile-opt %s --tile-specialize --tile-plan="plan=splits=0" 2>&1 | FileCheck %s --check-prefix=RANGE
// RANGE: error: splits must be from 1 to 1024, but is 0
// RUN: not tile-opt %s --tile-specialize --tile-plan="plan=subgroups=32" 2>&1 | FileCheck %s --check-prefix=THREADS
// THREADS: error: the kernel needs workgroups of 512 threads, but the device allows 256

// CHECK-LABEL: @rows
// CHECK-SAME: <BN: int = 4096 covers N, M: size, N: size>
// CHECK-SAME: #tile.plan<spirv, subgroups = {{[0-9]+}}, subgroup_size = 16, shared_limit = 65536>
// PINNED: @rows<BN: int = 5000 covers N,
// PINNED-SAME: #tile.plan<sm_80, subgroups = 2, subgroup_size = 32, {{.+}}, group_rows = 4>
tile.kernel @rows<T: type = f32, BM: int, BN: int covers N, M: size, N: size>(%x: !tile.view<M x N x T>) {
  // CHECK: step {{\[}}[[BM:[0-9]+]]]
  tile.for_tiles (%i) over [M] step [BM] {
    // CHECK: tile.iota 1 : !tile.tile<[[BM]]x4096xf32>
    // PINNED: tile.iota 1 : !tile.tile<3x5000xf32>
    %columns = tile.iota 1 : !tile.tile<BM x BN x T>
    tile.store %columns, %x[%i, %i] : !tile.tile<BM x BN x T>, !tile.view<M x N x T>
  }
}
