// y = x w[g]^T for each group g of neighbouring rows, whose ends are read here.
//
// Group g's tiles of rows take the slots from start(g) / BM + g on. Those rise
// with g and leave room for every group, so a search finds a slot's group, and
// nothing need add up the tiles before it.

!X = !tile.view<M x K x T>
!W = !tile.view<G x N x K x T>
!Ends = !tile.view<G x i32>
!Y = !tile.view<M x N x O>
!Xs = !tile.iterator<BM x BK x T>
!Ws = !tile.iterator<BN x BK x T>
!Left = !tile.tile<BM x BK x T>
!Weights = !tile.tile<BN x BK x T>
!Right = !tile.tile<BK x BN x T>
!Sum = !tile.tile<BM x BN x f32>
!Out = !tile.tile<BM x BN x O>

func.func @get_end(%ends: !Ends, %group: index) -> index {
  %c0 = tile.constant 0 : index
  %rows = tile.size M
  %narrow = tile.load %ends[%group] : !Ends -> i32
  %given = tile.convert %narrow : i32 to index
  %positive = tile.max %given, %c0 : index
  %end = tile.min %positive, %rows : index
  return %end : index
}

// A group's first row and first slot.
func.func @get_start(%ends: !Ends, %group: index) -> (index, index) {
  %c1 = tile.constant 1 : index
  %height = tile.constant BM : index
  %before = tile.sub %group, %c1 : index
  %start = func.call @get_end(%ends, %before) : (!Ends, index) -> index
  %tiles = tile.div %start, %height : index
  %slot = tile.add %tiles, %group : index
  return %start, %slot : index, index
}

// One step of the search. Gives the group so far, and the next stride.
func.func @halve(%ends: !Ends, %slot: index, %group: index, %stride: index) -> (index, index) {
  %c2 = tile.constant 2 : index
  %count = tile.size G
  %later = tile.add %group, %stride : index
  %start, %first = func.call @get_start(%ends, %later) : (!Ends, index) -> (index, index)
  %exists = tile.compare lt %later, %count : index
  %has_begun = tile.compare le %first, %slot : index
  %fits = tile.and %exists, %has_begun : i1
  %found = tile.select %fits, %later, %group : index
  %half = tile.div %stride, %c2 : index
  return %found, %half : index, index
}

func.func @halve_five_times(%ends: !Ends, %slot: index, %g0: index, %s0: index) -> (index, index) {
  %g1, %s1 = func.call @halve(%ends, %slot, %g0, %s0) : (!Ends, index, index, index) -> (index, index)
  %g2, %s2 = func.call @halve(%ends, %slot, %g1, %s1) : (!Ends, index, index, index) -> (index, index)
  %g3, %s3 = func.call @halve(%ends, %slot, %g2, %s2) : (!Ends, index, index, index) -> (index, index)
  %g4, %s4 = func.call @halve(%ends, %slot, %g3, %s3) : (!Ends, index, index, index) -> (index, index)
  %g5, %s5 = func.call @halve(%ends, %slot, %g4, %s4) : (!Ends, index, index, index) -> (index, index)
  return %g5, %s5 : index, index
}

// %slots is empty, and only gives SLOTS: at least M / BM + G.
tile.kernel @grouped<T: type, O: type, BM: int, BN: int, BK: int,
                     M: size, N: size, K: size, G: size, SLOTS: size>(
    %x: !X, %w: !W, %ends: !Ends, %slots: !tile.view<? x SLOTS x i32>, %y: !Y) {
  tile.for_tiles (%slot, %n) over [SLOTS, N] step [1, BN] {
    %c0 = tile.constant 0 : index
    %widest = tile.constant 512 : index
    %near, %stride = func.call @halve_five_times(%ends, %slot, %c0, %widest)
        : (!Ends, index, index, index) -> (index, index)
    %group, %none = func.call @halve_five_times(%ends, %slot, %near, %stride)
        : (!Ends, index, index, index) -> (index, index)
    %start, %first_slot = func.call @get_start(%ends, %group) : (!Ends, index) -> (index, index)
    %end = func.call @get_end(%ends, %group) : (!Ends, index) -> index
    %height = tile.constant BM : index
    %tiles = tile.sub %slot, %first_slot : index
    %offset = tile.mul %tiles, %height : index
    %row = tile.add %start, %offset : index
    %m = tile.max %row, %c0 : index

    %is_used = tile.compare gt %end, %m : index
    %columns = tile.size N
    %extent = tile.select %is_used, %columns, %c0 : index
    tile.row_extent %extent

    %xs = tile.iterator %x[%m, %c0] along 1 : !X -> !Xs
    %ws = tile.iterator %w[%group, %n, %c0] along 2 : !W -> !Ws
    %zeros = tile.constant 0 : !Sum
    %sum = tile.fold (%xi = %xs : !Xs, %wi = %ws : !Ws) init (%acc = %zeros : !Sum) {
      %left = tile.load_window %xi : !Left
      %weights = tile.load_window %wi : !Weights
      %right = tile.transpose %weights [1, 0] : !Weights to !Right
      %next = tile.mma %left, %right, %acc : !Left, !Right, !Sum
      tile.yield %next : !Sum
    } merge (%p, %q) {
      %both = tile.add %p, %q : !Sum
      tile.yield %both : !Sum
    }

    %out = tile.convert %sum : !Sum to !Out
    tile.store %out, %y[%m, %n] until %end : !Out, !Y
  }
}
