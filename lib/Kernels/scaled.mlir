// y = (x * x_scales) (w * w_scales)^T + bias, for x and w in fp8.
//
// If BLOCKS, each step of 128 along K has its own scales: one for each row of x,
// and one for each 128 rows of w. Otherwise each row of either has one in all.
// Both arrays of scales have the steps as their first axis.

!X = !tile.view<M x K x T>
!W = !tile.view<N x K x T>
!XScales = !tile.view<? x M x f32>
!WScales = !tile.view<? x ? x f32>
!Bias = !tile.view<? x O>
!Y = !tile.view<M x N x O>

!Xs = !tile.iterator<BM x BK x T>
!Ws = !tile.iterator<BN x BK x T>
!RowScales = !tile.iterator<BM x f32>
!BlockScales = !tile.iterator<1 x f32>
!Left = !tile.tile<BM x BK x T>
!Weights = !tile.tile<BN x BK x T>
!Right = !tile.tile<BK x BN x T>
!Column = !tile.tile<BM x f32>
!Row = !tile.tile<BN x f32>
!Sum = !tile.tile<BM x BN x f32>
!Out = !tile.tile<BM x BN x O>

func.func @multiply(%left: !Left, %right: !Right, %sum: !Sum) -> !Sum {
  %is_coarse = tile.constant COARSE : i1
  %total = scf.if %is_coarse -> !Sum {
    %next = tile.mma %left, %right, %sum {coarse} : !Left, !Right, !Sum
    scf.yield %next : !Sum
  } else {
    %next = tile.mma %left, %right, %sum : !Left, !Right, !Sum
    scf.yield %next : !Sum
  }
  return %total : !Sum
}

// With BLOCKS, BK is 128 and BN divides it.
tile.kernel @scaled<T: type, O: type, BLOCKS: int = 0, BIAS: int = 0, COARSE: int = 0,
                    BM: int, BN: int, BK: int, M: size, N: size, K: size>(
    %x: !X, %w: !W, %x_scales: !XScales, %w_scales: !WScales, %bias: !Bias, %y: !Y) {
  tile.for_tiles (%m, %n) over [M, N] step [BM, BN] {
    %first = tile.constant 0 : index
    %block_rows = tile.constant 128 : index
    %block = tile.div %n, %block_rows : index
    %xs = tile.iterator %x[%m, %first] along 1 : !X -> !Xs
    %ws = tile.iterator %w[%n, %first] along 1 : !W -> !Ws
    %rs = tile.iterator %x_scales[%first, %m] along 0 : !XScales -> !RowScales
    %bs = tile.iterator %w_scales[%first, %block] along 0 : !WScales -> !BlockScales
    %has_blocks = tile.constant BLOCKS : i1
    %zeros = tile.constant 0 : !Sum
    %sum = tile.fold (%xi = %xs : !Xs, %wi = %ws : !Ws, %ri = %rs : !RowScales, %bi = %bs : !BlockScales)
        init (%acc = %zeros : !Sum) {
      %left = tile.load_window %xi : !Left
      %weights = tile.load_window %wi : !Weights
      %right = tile.transpose %weights [1, 0] : !Weights to !Right
      %next = scf.if %has_blocks -> !Sum {
        %part = func.call @multiply(%left, %right, %zeros) : (!Left, !Right, !Sum) -> !Sum
        %of_rows = tile.load_window %ri : !Column
        %lone = tile.load_window %bi : !tile.tile<1 x f32>
        %scale = tile.reduce add %lone along 0 : !tile.tile<1 x f32> to f32
        %of_block = tile.splat %scale : !Column
        %both = tile.mul %of_rows, %of_block : !Column
        %scales = tile.broadcast %both along 1 : !Column to !Sum
        %total = tile.fma %part, %scales, %acc : !Sum
        scf.yield %total : !Sum
      } else {
        %total = func.call @multiply(%left, %right, %acc) : (!Left, !Right, !Sum) -> !Sum
        scf.yield %total : !Sum
      }
      tile.yield %next : !Sum
    } merge (%p, %q) {
      %both = tile.add %p, %q : !Sum
      tile.yield %both : !Sum
    }

    %scaled = scf.if %has_blocks -> !Sum {
      scf.yield %sum : !Sum
    } else {
      %of_x = tile.load %x_scales[%first, %m] : !XScales -> !Column
      %of_w = tile.load %w_scales[%first, %n] : !WScales -> !Row
      %downs = tile.broadcast %of_x along 1 : !Column to !Sum
      %alongs = tile.broadcast %of_w along 0 : !Row to !Sum
      %half_way = tile.mul %sum, %downs : !Sum
      %total = tile.mul %half_way, %alongs : !Sum
      scf.yield %total : !Sum
    }
    %has_bias = tile.constant BIAS : i1
    %biased = scf.if %has_bias -> !Sum {
      %narrow = tile.load %bias[%n] : !Bias -> !tile.tile<BN x O>
      %rows = tile.broadcast %narrow along 0 : !tile.tile<BN x O> to !Out
      %wide = tile.convert %rows : !Out to !Sum
      %total = tile.add %scaled, %wide : !Sum
      scf.yield %total : !Sum
    } else {
      scf.yield %scaled : !Sum
    }
    %out = tile.convert %biased : !Sum to !Out
    tile.store %out, %y[%m, %n] : !Out, !Y
  }
}
