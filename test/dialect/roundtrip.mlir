// RUN: tile-opt %s | tile-opt --mlir-print-local-scope | FileCheck %s
// RUN: tile-opt %s --mlir-print-op-generic | tile-opt --mlir-print-local-scope | FileCheck %s

#row = #tile.dist<[16 lane0, 4 reg0]>
#strided = #tile.dist<[4 reg0, 16 lane0]>
#fragment = #tile.dist<[2 reg0, 8 lane0], [4 lane1, 2 reg1]>
#hopper = #tile.plan<sm_90a, subgroups = 4, subgroup_size = 32, shared_limit = 232448, stages = 2>
!Matrix = !tile.view<?x?xf32>
!Vector = !tile.view<N x f32>
!Halves = !tile.view<256x256xf16, contiguous 1, align 16, line 8>
!Block = !tile.tile<8x32xf32>
!Windows = !tile.iterator<8x32xf32>
!Part = !tile.tile<64xf32>
!Row = !tile.tile<64xf32, #row>
!Strided = !tile.tile<64xf32, #strided>
!Buffer = !tile.shared<64x64xf16, <contiguous = 1, swizzle = 128>>

// CHECK-LABEL: @types
// CHECK-SAME: !tile.tile<BM x 64 x T>, !tile.tile<2x3xf8E4M3FN>, !tile.param<T>
// CHECK-SAME: !tile.view<M x ? x 0 x bf16>
// CHECK-SAME: !tile.view<?x?xi8, contiguous 0, align 16, line 4>
// CHECK-SAME: !tile.iterator<8 x BK x f64>
// CHECK-SAME: !tile.shared<8x8xf32, <contiguous = 0, pad = 4>>
// CHECK-SAME: !tile.shared<64x64xf16, <contiguous = 1, swizzle = 128>>
// CHECK-SAME: !tile.ring, !tile.tensor_map, !tile.pointer, !tile.pointer<shared>
func.func private @types(
    !tile.tile<BM x 64 x T>, !tile.tile<2 x 3 x f8E4M3FN>, !tile.param<T>,
    !tile.view<M x ? x 0 x bf16>,
    !tile.view<?x?xi8, line 4, align 16, contiguous 0>,
    !tile.iterator<8 x BK x f64>,
    !tile.shared<8x8xf32, #tile.shared_layout<contiguous = 0, pad = 4>>,
    !Buffer, !tile.ring, !tile.tensor_map, !tile.pointer, !tile.pointer<shared>)

// CHECK-LABEL: @distributions
// CHECK-SAME: ck_tile = #tile.dist<[2 reg0, 4 lane0]>
// CHECK-SAME: copies = #tile.dist<[3 sub1, 8 lane0], copies [2 sub0]>
// CHECK-SAME: embedded = #tile.dist<[2 sub0, 16 lane0, 4 reg0]>
// CHECK-SAME: encoding = #tile.dist<[2 reg0, 2 sub0, 4 lane0], [8 lane1, 4 reg1]>
// CHECK-SAME: reduced = #tile.dist<[2 reg0, 8 lane0], copies [4 lane1]>
// CHECK-SAME: scalar = #tile.dist<copies [16 lane0]>
// CHECK-SAME: sliced = #tile.dist<[16 lane0, 2 reg0]>
func.func private @distributions() attributes {
  ck_tile = #tile.dist<"tile_distribution_encoding<sequence<1>, tuple<sequence<2, 4>>, tuple<sequence<1>>, tuple<sequence<1>>, sequence<1>, sequence<0>>">,
  copies = #tile.dist<[3 sub1, 8 lane0], copies [2 sub0]>,
  embedded = #tile.dist<embed(#tile.dist<[2 lane0]>, #row)>,
  encoding = #tile.dist<"R=[] H=[[2,2,4],[8,4]] P=[[1.1],[1.2 2.0]] Y=[1.0 2.1]">,
  reduced = #tile.dist<reduce(#fragment, [1])>,
  scalar = #tile.dist<reduce(#row, [0])>,
  sliced = #tile.dist<slice(#row, [32], [64])>
}

// CHECK-LABEL: @parameters
// CHECK-SAME: <T: type = f16, U: type, B: int = -3, C: int covers N, N: size>
// CHECK-SAME: (%x: !tile.view<N x f32>, %scale: !tile.param<U>)
tile.kernel @parameters<T: type = f16, U: type, B: int = -3, C: int covers N, N: size>(%x: !Vector, %scale: !tile.param<U>) {
  // CHECK: tile.size N
  %size = tile.size N
  // CHECK: tile.for_tiles (%{{.+}}, %{{.+}}) over [N, 8] step [C, 2] {
  tile.for_tiles (%i, %j) over [N, 8] step [C, 2] {
  }
}

// CHECK-LABEL: @constants
func.func @constants() {
  // CHECK-NEXT: tile.constant -9223372036854775808 : i64
  %least = tile.constant -9223372036854775808 : i64
  // CHECK-NEXT: tile.constant 0.10000000000000001 : f64
  %tenth = tile.constant 0.1 : f64
  // CHECK-NEXT: tile.constant -0.0{{0*}} : f32
  %zero = tile.constant -0.0 : f32
  // CHECK-NEXT: tile.constant 1.0000000000000000e+20 : f32
  %large = tile.constant 1.0e20 : f32
  // CHECK-NEXT: tile.constant -inf : !tile.tile<8x32xf32>
  %lowest = tile.constant -inf : !Block
  // CHECK-NEXT: tile.constant nan : f16
  %nan = tile.constant nan : f16
  // CHECK-NEXT: tile.constant B : index
  %length = tile.constant B : index
  return
}

// CHECK-LABEL: @elementwise
func.func @elementwise(%a: f32, %b: f32, %i: i32, %j: i32, %block: !Block) {
  // CHECK-NEXT: tile.add %arg0, %arg1 : f32
  %add = tile.add %a, %b : f32
  // CHECK-NEXT: tile.sub %arg0, %arg1 : f32
  %sub = tile.sub %a, %b : f32
  // CHECK-NEXT: tile.mul %arg0, %arg1 : f32
  %mul = tile.mul %a, %b : f32
  // CHECK-NEXT: tile.div %arg0, %arg1 : f32
  %div = tile.div %a, %b : f32
  // CHECK-NEXT: tile.min %arg0, %arg1 : f32
  %min = tile.min %a, %b : f32
  // CHECK-NEXT: tile.max %arg0, %arg1 : f32
  %max = tile.max %a, %b : f32
  // CHECK-NEXT: tile.rem %arg2, %arg3 : i32
  %rem = tile.rem %i, %j : i32
  // CHECK-NEXT: tile.and %arg2, %arg3 : i32
  %and = tile.and %i, %j : i32
  // CHECK-NEXT: tile.or %arg2, %arg3 : i32
  %or = tile.or %i, %j : i32
  // CHECK-NEXT: tile.xor %arg2, %arg3 : i32
  %xor = tile.xor %i, %j : i32
  // CHECK-NEXT: tile.shl %arg2, %arg3 : i32
  %shl = tile.shl %i, %j : i32
  // CHECK-NEXT: tile.shr %arg2, %arg3 : i32
  %shr = tile.shr %i, %j : i32
  // CHECK-NEXT: tile.neg %arg0 : f32
  %neg = tile.neg %a : f32
  // CHECK-NEXT: tile.abs %arg0 : f32
  %abs = tile.abs %a : f32
  // CHECK-NEXT: tile.floor %arg0 : f32
  %floor = tile.floor %a : f32
  // CHECK-NEXT: tile.ceil %arg0 : f32
  %ceil = tile.ceil %a : f32
  // CHECK-NEXT: tile.sqrt %arg0 : f32
  %sqrt = tile.sqrt %a : f32
  // CHECK-NEXT: tile.rsqrt %arg0 : f32
  %rsqrt = tile.rsqrt %a : f32
  // CHECK-NEXT: tile.exp %arg0 : f32
  %exp = tile.exp %a : f32
  // CHECK-NEXT: tile.exp2 %arg0 : f32
  %exp2 = tile.exp2 %a : f32
  // CHECK-NEXT: tile.log %arg0 : f32
  %log = tile.log %a : f32
  // CHECK-NEXT: tile.log2 %arg0 : f32
  %log2 = tile.log2 %a : f32
  // CHECK-NEXT: tile.sin %arg0 : f32
  %sin = tile.sin %a : f32
  // CHECK-NEXT: tile.cos %arg0 : f32
  %cos = tile.cos %a : f32
  // CHECK-NEXT: tile.tanh %arg0 : f32
  %tanh = tile.tanh %a : f32
  // CHECK-NEXT: tile.erf %arg0 : f32
  %erf = tile.erf %a : f32
  // CHECK-NEXT: tile.fma %arg0, %arg1, %arg0 : f32
  %fma = tile.fma %a, %b, %a : f32
  // CHECK-NEXT: %[[LESS:.+]] = tile.compare lt %arg4, %arg4 : !tile.tile<8x32xf32>
  %less = tile.compare lt %block, %block : !Block
  // CHECK-NEXT: tile.select %[[LESS]], %arg4, %arg4 : !tile.tile<8x32xf32>
  %select = tile.select %less, %block, %block : !Block
  // CHECK-NEXT: tile.convert %arg0 : f32 to f8E5M2
  %convert = tile.convert %a : f32 to f8E5M2
  // CHECK-NEXT: tile.bitcast %arg0 : f32 to i32
  %bitcast = tile.bitcast %a : f32 to i32
  return
}

// CHECK-LABEL: @iterators
func.func @iterators(%x: !Matrix, %i: index, %fill: f32) {
  // CHECK-NEXT: tile.iterator %arg0[%arg1, %arg1] : !tile.view<?x?xf32> -> !tile.iterator<8x32xf32>
  %still = tile.iterator %x[%i, %i] : !Matrix -> !Windows
  // CHECK-NEXT: %[[FIRST:.+]] = tile.iterator %arg0[%arg1, %arg1] along 1 step %arg1 fill %arg2 unchecked :
  %first = tile.iterator %x[%i, %i] unchecked fill %fill step %i along 1 : !Matrix -> !Windows
  // CHECK-NEXT: %[[NEXT:.+]] = tile.advance %[[FIRST]] : !tile.iterator<8x32xf32>
  %next = tile.advance %first : !Windows
  // CHECK-NEXT: tile.load_window %[[NEXT]] : !tile.tile<8x32xf32>
  %window = tile.load_window %next : !Block
  // CHECK-NEXT: tile.step_count %[[NEXT]] : !tile.iterator<8x32xf32>
  %count = tile.step_count %next : !Windows
  // CHECK-NEXT: tile.line_size %[[NEXT]] : !tile.iterator<8x32xf32>
  %width = tile.line_size %next : !Windows
  return
}

// CHECK-LABEL: @accesses
func.func @accesses(%x: !Matrix, %i: index, %value: f32, %at: !tile.tile<64xi32>) {
  // CHECK-NEXT: tile.load %arg0[%arg1, %arg1] : !tile.view<?x?xf32> -> f32
  %scalar = tile.load %x[%i, %i] : !Matrix -> f32
  // CHECK-NEXT: %[[PART:.+]] = tile.load %arg0[%arg1, %arg1] fill %arg2 unchecked {ahead} :
  %part = tile.load %x[%i, %i] fill %value unchecked {ahead} : !Matrix -> !Part
  // CHECK-NEXT: tile.store %[[PART]], %arg0[%arg1, %arg1] unchecked : !tile.tile<64xf32>, !tile.view<?x?xf32>
  tile.store %part, %x[%i, %i] unchecked : !Part, !Matrix
  // CHECK-NEXT: tile.gather %arg0[%arg1, %arg3 : index, !tile.tile<64xi32>] fill %arg2 :
  %gathered = tile.gather %x[%i, %at : index, !tile.tile<64xi32>] fill %value : !Matrix -> !Part
  // CHECK-NEXT: tile.scatter %[[PART]], %arg0[%arg3, %arg1 : !tile.tile<64xi32>, index] :
  tile.scatter %part, %x[%at, %i : !tile.tile<64xi32>, index] : !Part, !Matrix
  // CHECK-NEXT: tile.atomic max %arg2, %arg0[%arg1, %arg1 : index, index] : f32,
  %old = tile.atomic max %value, %x[%i, %i : index, index] : f32, !Matrix
  return
}

// CHECK-LABEL: @shapes
func.func @shapes(%block: !Block, %square: !tile.tile<32x32xf32>, %row: !Row, %value: f32) {
  // CHECK-NEXT: tile.splat %arg3 : !tile.tile<8x32xf32>
  %splat = tile.splat %value : !Block
  // CHECK-NEXT: tile.iota 1 : !tile.tile<8x32xf32>
  %iota = tile.iota 1 : !Block
  // CHECK-NEXT: tile.mma %arg0, %arg1, %arg0 : !tile.tile<8x32xf32>, !tile.tile<32x32xf32>, !tile.tile<8x32xf32>
  %product = tile.mma %block, %square, %block : !Block, !tile.tile<32x32xf32>, !Block
  // CHECK-NEXT: %[[TOP:.+]] = tile.reduce max %arg0 along 1 : {{.+}} to !tile.tile<8xf32>
  %top = tile.reduce max %block along 1 : !Block to !tile.tile<8xf32>
  // CHECK-NEXT: tile.broadcast %[[TOP]] along 1 : {{.+}} to !tile.tile<8x32xf32>
  %tops = tile.broadcast %top along 1 : !tile.tile<8xf32> to !Block
  // CHECK-NEXT: tile.transpose %arg0 [1, 0] : {{.+}} to !tile.tile<32x8xf32>
  %tall = tile.transpose %block [1, 0] : !Block to !tile.tile<32x8xf32>
  // CHECK-NEXT: tile.reshape %arg0 : {{.+}} to !tile.tile<256xf32>
  %flat = tile.reshape %block : !Block to !tile.tile<256xf32>
  // CHECK-NEXT: tile.slice %arg0 [4, B] : {{.+}} to !tile.tile<4x8xf32>
  %corner = tile.slice %block [4, B] : !Block to !tile.tile<4x8xf32>
  // CHECK-NEXT: %[[STRIDED:.+]] = tile.redistribute %arg2 : {{.+}} to !tile.tile<64xf32, #tile.dist<[4 reg0, 16 lane0]>>
  %strided = tile.redistribute %row : !Row to !Strided
  // CHECK-NEXT: tile.register_slice %[[STRIDED]] [48] window :
  %last = tile.register_slice %strided [48] window : !Strided to !tile.tile<16xf32, #tile.dist<[16 lane0]>>
  return
}

// CHECK-LABEL: @loops
func.func @loops(%windows: !Windows, %first: index, %last: index, %zero: f32) {
  // CHECK-NEXT: tile.fold (%{{.+}} = %arg0 : !tile.iterator<8x32xf32>) {
  // CHECK-NEXT: }
  tile.fold (%window = %windows : !Windows) {
  }
  // CHECK-NEXT: tile.fold ({{.+}}) init (%[[ACC:.+]] = %arg3 : f32, %[[AT:.+]] = %arg1 : index) steps %arg1 to %arg2 {
  // CHECK-NEXT: tile.yield %[[ACC]], %[[AT]] : f32, index
  // CHECK-NEXT: } merge (%[[P:.+]], %{{.+}}, %{{.+}}, %[[J:.+]]) {
  // CHECK-NEXT: tile.yield %[[P]], %[[J]] : f32, index
  %both:2 = tile.fold (%window = %windows : !Windows)
      init (%acc = %zero : f32, %at = %first : index) steps %first to %last {
    tile.yield %acc, %at : f32, index
  } merge (%p, %i, %q, %j) {
    tile.yield %p, %j : f32, index
  }
  // CHECK: tile.for %{{.+}} = %arg1 to %arg2 step %arg1 init (%[[WINDOW:.+]] = %arg0 : !tile.iterator<8x32xf32>) {
  // CHECK-NEXT: tile.yield %[[WINDOW]]
  %end = tile.for %k = %first to %last step %first init (%window = %windows : !Windows) {
    tile.yield %window : !Windows
  }
  return
}

// CHECK-LABEL: @sweep
func.func @sweep(%row: !Row, %zero: f32) {
  // CHECK-NEXT: tile.sweep %arg0 carry (%arg1 : f32) :
  // CHECK-NEXT: ^bb0(%[[ELEMENT:.+]]: f32, %[[BEFORE:.+]]: f32):
  // CHECK-NEXT: tile.sweep_index coordinate 0
  // CHECK-NEXT: tile.sweep_index span 0
  // CHECK-NEXT: tile.sweep_index partition 1
  // CHECK-NEXT: tile.sweep_index register 0
  // CHECK-NEXT: tile.yield %[[BEFORE]], %[[ELEMENT]] : f32, f32
  %shifted = tile.sweep %row carry (%zero : f32) : !Row -> !Row {
  ^bb0(%element: f32, %before: f32):
    %coordinate = tile.sweep_index coordinate 0
    %span = tile.sweep_index span 0
    %lane = tile.sweep_index partition 1
    %register = tile.sweep_index register 0
    tile.yield %before, %element : f32, f32
  }
  return
}

// CHECK-LABEL: @scheduled
// CHECK-SAME: plan = #tile.plan<sm_90a, subgroups = 4, subgroup_size = 32, shared_limit = 232448, stages = 2>
// CHECK-SAME: workspace_slots = array<i64: 4>
tile.kernel @scheduled(%x: !Halves) attributes {plan = #hopper, workspace_slots = array<i64: 4>} {
  // CHECK-NEXT: %[[MAP:.+]] = tile.tensor_map %x lines 32 width 64 :
  %map = tile.tensor_map %x lines 32 width 64 : !Halves
  // CHECK-NEXT: %[[BUFFERS:.+]] = tile.alloc_shared 2 :
  %buffers = tile.alloc_shared 2 : !Buffer
  // CHECK-NEXT: %[[RING:.+]] = tile.ring 2
  %ring = tile.ring 2
  // CHECK-NEXT: tile.roles extra_subgroups 1 producer {
  tile.roles extra_subgroups 1 producer {
    // CHECK-NEXT: tile.for_tiles (%[[I:.+]]) over [256] step [64] attributes {cluster_axis = 0 : i64, persistent} {
    tile.for_tiles (%i) over [256] step [64] attributes {cluster_axis = 0, persistent} {
      // CHECK-NEXT: %[[SLOT:.+]] = tile.ring_acquire %[[RING]] bytes 8192
      %slot = tile.ring_acquire %ring bytes 8192
      // CHECK-NEXT: %[[BUFFER:.+]] = tile.stage %[[BUFFERS]][%[[SLOT]]] :
      %buffer = tile.stage %buffers[%slot] : !Buffer
      // CHECK-NEXT: tile.copy_async %[[MAP]][%[[I]], %[[I]]] to %[[BUFFER]] signal %[[RING]][%[[SLOT]]] multicast :
      tile.copy_async %map[%i, %i] to %buffer signal %ring[%slot] multicast : !Buffer
    }
    // CHECK: tile.ring_drain %[[RING]]
    tile.ring_drain %ring
  // CHECK-NEXT: } consumer {
  } consumer {
    tile.for_tiles (%i) over [256] step [64] {
      %zeros = tile.constant 0 : !tile.tile<64x64xf32>
      %halves = tile.constant 0 : !tile.tile<64x64xf16>
      // CHECK: tile.ring_wait %[[RING]]
      %slot = tile.ring_wait %ring
      // CHECK-NEXT: %[[SUM:.+]] = tile.mma %[[BUFFERS]], %[[BUFFERS]], %{{.+}} {async, instruction = "wgmma"} :
      %sum = tile.mma %buffers, %buffers, %zeros {async, instruction = "wgmma"}
          : !Buffer, !Buffer, !tile.tile<64x64xf32>
      // CHECK-NEXT: tile.mma_wait %[[SUM]] pending 1 :
      %done = tile.mma_wait %sum pending 1 : !tile.tile<64x64xf32>
      // CHECK-NEXT: tile.ring_release %[[RING]]
      tile.ring_release %ring
      // CHECK-NEXT: tile.owns_tile
      %owns = tile.owns_tile
      // CHECK-NEXT: tile.store_shared %{{.+}}, %[[BUFFERS]] :
      tile.store_shared %halves, %buffers : !tile.tile<64x64xf16>, !Buffer
      // CHECK-NEXT: %[[LINE:.+]] = tile.constant 3 : i32
      %line = tile.constant 3 : i32
      // CHECK-NEXT: tile.clear_lines %[[BUFFERS]] from %[[LINE]] :
      tile.clear_lines %buffers from %line : !Buffer
      // CHECK-NEXT: tile.barrier{{$}}
      tile.barrier
      // CHECK-NEXT: tile.barrier global
      tile.barrier global
      // CHECK-NEXT: tile.store_async %{{.+}}, %x[{{.+}}] until %{{.+}} by %[[MAP]] through %[[BUFFERS]] :
      tile.store_async %halves, %x[%i, %i] until %i by %map through %buffers : !tile.tile<64x64xf16>, !Halves, !Buffer
      // CHECK-NEXT: %[[STEP:.+]] = tile.row_step
      %step = tile.row_step
      // CHECK-NEXT: tile.relay_leg %[[STEP]]
      %first, %last = tile.relay_leg %step
      // CHECK-NEXT: %[[TAKEN:.+]] = tile.take_baton if %{{.+}} else %[[SUM]] :
      %taken = tile.take_baton if %owns else %sum : !tile.tile<64x64xf32>
      // CHECK-NEXT: tile.pass_baton %[[TAKEN]] :
      tile.pass_baton %taken : !tile.tile<64x64xf32>
      // CHECK-NEXT: tile.pool_send %[[TAKEN]] to %[[STEP]] :
      %merges = tile.pool_send %taken to %step : !tile.tile<64x64xf32>
      // CHECK-NEXT: tile.pool_read %[[TAKEN]] of %[[STEP]] :
      %part = tile.pool_read %taken of %step : !tile.tile<64x64xf32>
    }
  }
}

// CHECK-LABEL: @lanes
func.func @lanes(%base: !tile.pointer, %offset: index, %value: f32, %row: !Row) {
  // CHECK-NEXT: %[[THREAD:.+]] = tile.lane.thread_id
  %thread = tile.lane.thread_id
  // CHECK-NEXT: %[[SUBGROUP:.+]] = tile.lane.subgroup_id
  %subgroup = tile.lane.subgroup_id
  // CHECK-NEXT: tile.lane.workgroup_id
  %workgroup = tile.lane.workgroup_id
  // CHECK-NEXT: tile.lane.workgroup_count
  %count = tile.lane.workgroup_count
  // CHECK-NEXT: %[[MASK:.+]] = tile.lane.elect
  %mask = tile.lane.elect
  // CHECK-NEXT: %[[SHARED:.+]] = tile.lane.shared_base : !tile.pointer<shared>
  %shared = tile.lane.shared_base : !tile.pointer<shared>
  // CHECK-NEXT: tile.lane.shuffle %[[THREAD]] from %[[SUBGROUP]]
  %moved = tile.lane.shuffle %thread from %subgroup
  // CHECK-NEXT: tile.lane.load %[[SHARED]][%[[THREAD]] : i32] from !tile.pointer<shared> -> i8
  %byte = tile.lane.load %shared[%thread : i32] from !tile.pointer<shared> -> i8
  // CHECK-NEXT: tile.lane.load %arg0[%arg1 : index] if %[[MASK]] else %arg2 : f32 from !tile.pointer -> f32, f32
  %pair:2 = tile.lane.load %base[%offset : index] if %mask else %value : f32 from !tile.pointer -> f32, f32
  // CHECK-NEXT: tile.lane.store %arg2, %arg2 to %arg0[%arg1 : index] if %[[MASK]] : f32, f32 to !tile.pointer
  tile.lane.store %value, %value to %base[%offset : index] if %mask : f32, f32 to !tile.pointer
  // CHECK-NEXT: tile.lane.atomic min %arg2 to %arg0[%arg1] : f32 to !tile.pointer
  %old = tile.lane.atomic min %value to %base[%offset] : f32 to !tile.pointer
  // CHECK-NEXT: tile.lane.instruction "neg.f32 $0, $1;"(%arg2) {in_place, pure} : (f32) -> f32
  %negated = tile.lane.instruction "neg.f32 $0, $1;"(%value) {in_place, pure} : (f32) -> f32
  // CHECK-NEXT: %[[R:.+]]:4 = tile.lane.unpack %arg3 : {{.+}} -> f32, f32, f32, f32
  %r:4 = tile.lane.unpack %row : !Row -> f32, f32, f32, f32
  // CHECK-NEXT: tile.lane.pack %[[R]]#3, %[[R]]#2, %[[R]]#1, %[[R]]#0 : f32, f32, f32, f32 -> !tile.tile<64xf32,
  %packed = tile.lane.pack %r#3, %r#2, %r#1, %r#0 : f32, f32, f32, f32 -> !Row
  return
}

// CHECK-LABEL: @prefetches
// CHECK-SAME: !tile.view<0x4xf32, contiguous 1>
func.func @prefetches(%x: !tile.view<0x4xf32, contiguous 1>, %base: !tile.pointer, %i: index) {
  // CHECK: tile.prefetch %{{.+}}[%{{.+}}, %{{.+}}] window [2, 4]
  tile.prefetch %x[%i, %i] window [2, 4] : !tile.view<0x4xf32, contiguous 1>
  // CHECK: tile.lane.prefetch %{{.+}}[%{{.+}}] : !tile.pointer
  tile.lane.prefetch %base[%i] : !tile.pointer
  return
}
