// RUN: tile-opt %s --tile-pipeline="target=sm_80 to=code" | FileCheck %s --implicit-check-not="trap;"
// RUN: tile-opt %s --tile-pipeline="target=spirv to=code" | FileCheck %s --check-prefix=SPIRV

// CHECK: .entry tile_1_______trap____0_____(
// SPIRV: OpEntryPoint Kernel {{.+}} "tile_1_______trap____0_____"

tile.kernel @"1() {\0A\09 trap; }$0\22%/\C3\A9"() {
  tile.for_tiles (%i) over [256] step [64] {
  }
}
