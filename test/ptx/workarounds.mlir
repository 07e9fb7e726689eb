// RUN: tile-opt %s --tile-pipeline="target=sm_90a aligned to=code" -o /dev/null \
// RUN:   | FileCheck %s --implicit-check-not=min.s32 --implicit-check-not="cvt.s32.s16"

!Words = !tile.tile<32xi32>
!Halves = !tile.tile<32xf16>
!Shorts = !tile.tile<32xi16>

// CHECK-DAG: xor.b32 y, {{.+}}, 0x80000000; min.u32 x, x, y
// CHECK-DAG: shr.s32 x, x, 16
tile.kernel @faults(%x: !tile.view<32xi32>) {
  tile.for_tiles (%i) over [32] step [32] {
    %words = tile.load %x[%i] : !tile.view<32xi32> -> !Words
    %halves = tile.convert %words : !Words to !Halves
    %bits = tile.bitcast %halves : !Halves to !Shorts
    %wide = tile.convert %bits : !Shorts to !Words
    %least = tile.min %wide, %words : !Words
    tile.store %least, %x[%i] : !Words, !tile.view<32xi32>
  }
}
