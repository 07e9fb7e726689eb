// A driver refuses a module that declares what its device lacks.

// DEFINE: %{define} = T=f32
// DEFINE: %{check} = tile-opt %s --tile-pipeline="define=%{define} to=code" | FileCheck %s \
// DEFINE:   --implicit-check-not=OpExtension --implicit-check-not="OpCapability Float" \
// DEFINE:   --implicit-check-not="OpCapability Group" --implicit-check-not="OpCapability Int64Atomics"

// RUN: %{check}
// REDEFINE: %{define} = T=bf16
// RUN: %{check}
// REDEFINE: %{define} = T=i64
// RUN: %{check}
// REDEFINE: %{define} = T=f32,A=f32,ATOMIC=1
// RUN: %{check} --check-prefixes=CHECK,EXCHANGE
// REDEFINE: %{define} = T=f16
// RUN: %{check} --check-prefixes=CHECK,HALF
// REDEFINE: %{define} = T=f64
// RUN: %{check} --check-prefixes=CHECK,DOUBLE
// REDEFINE: %{define} = T=f32,REDUCE=1
// RUN: %{check} --check-prefixes=CHECK,SHUFFLE
// REDEFINE: %{define} = T=f32,A=i64,ATOMIC=1
// RUN: %{check} --check-prefixes=CHECK,LONG

// CHECK: OpCapability Kernel
// HALF: OpCapability Float16
// DOUBLE: OpCapability Float64
// SHUFFLE: OpCapability GroupNonUniformShuffle
// LONG: OpCapability Int64Atomics
// EXCHANGE: OpAtomicCompareExchange

!In = !tile.view<N x T>
!Values = !tile.tile<64 x T>

tile.kernel @optional<T: type, A: type = i32, REDUCE: int = 0, ATOMIC: int = 0, N: size>(%x: !In, %total: !tile.view<1 x A>) {
  tile.for_tiles (%i) over [N] step [64] {
    %values = tile.load %x[%i] : !In -> !Values
    %squares = tile.mul %values, %values : !Values
    tile.store %squares, %x[%i] : !Values, !In
    %reduces = tile.constant REDUCE : i1
    scf.if %reduces {
      %sum = tile.reduce add %values along 0 : !Values to !tile.param<T>
      tile.store %sum, %x[%i] : !tile.param<T>, !In
    }
    %counts = tile.constant ATOMIC : i1
    scf.if %counts {
      %one = tile.constant 1 : !tile.param<A>
      %old = tile.atomic add %one, %total[%i : index] : !tile.param<A>, !tile.view<1 x A>
    }
  }
}
