// The left operand stands still, so its load is the first operation of the loop.
// RUN: tile-opt %s --tile-pipeline="target=sm_90a aligned to=scheduled" | FileCheck %s
// CHECK-COUNT-2: tile.copy_async

!V = !tile.view<M x K x f16>
!I = !tile.iterator<64x64xf16>
!F = !tile.tile<64x64xf16>
!S = !tile.tile<64x64xf32>
tile.kernel @k<M: size, K: size>(%a: !V, %b: !V, %c: !tile.view<M x K x f32>) {
  tile.for_tiles (%m) over [M] step [64] {
    %z = tile.constant 0 : index
    %as = tile.iterator %a[%m, %z] : !V -> !I
    %bs = tile.iterator %b[%z, %z] along 0 : !V -> !I
    %zeros = tile.constant 0 : !S
    %sum = tile.fold (%bi = %bs : !I, %ai = %as : !I) init (%acc = %zeros : !S) {
      %l = tile.load_window %ai : !F
      %r = tile.load_window %bi : !F
      %n = tile.mma %l, %r, %acc : !F, !F, !S
      tile.yield %n : !S
    }
    tile.store %sum, %c[%m, %z] : !S, !tile.view<M x K x f32>
  }
}
