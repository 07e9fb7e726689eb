// y = silu(x w^T + bias): the library's GEMM, with weights stored as [N, K] and
// an epilogue of our own.

!X = !tile.view<M x K x T>
!W = !tile.view<N x K x T>
!Bias = !tile.view<N x T>
!Y = !tile.view<M x N x T>
!Xs = !tile.iterator<BM x BK x T>
!Ws = !tile.iterator<BN x BK x T>
!Left = !tile.tile<BM x BK x T>
!Weights = !tile.tile<BN x BK x T>
!Right = !tile.tile<BK x BN x T>
!Sum = !tile.tile<BM x BN x f32>
!Out = !tile.tile<BM x BN x T>

func.func @silu(%z: !Sum) -> !Sum {
  %negated = tile.neg %z : !Sum
  %power = tile.exp %negated : !Sum
  %one = tile.constant 1 : !Sum
  %divisor = tile.add %one, %power : !Sum
  %result = tile.div %z, %divisor : !Sum
  return %result : !Sum
}

tile.kernel @linear_silu<T: type, BM: int, BN: int, BK: int, M: size, N: size, K: size>(
    %x: !X, %w: !W, %bias: !Bias, %y: !Y) {
  tile.for_tiles (%m, %n) over [M, N] step [BM, BN] {
    %first = tile.constant 0 : index
    %xs = tile.iterator %x[%m, %first] along 1 : !X -> !Xs
    %ws = tile.iterator %w[%n, %first] along 1 : !W -> !Ws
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

    %row = tile.load %bias[%n] : !Bias -> !tile.tile<BN x T>
    %rows = tile.broadcast %row along 0 : !tile.tile<BN x T> to !Out
    %biases = tile.convert %rows : !Out to !Sum
    %z = tile.add %sum, %biases : !Sum
    %activated = func.call @silu(%z) : (!Sum) -> !Sum
    %out = tile.convert %activated : !Sum to !Out
    tile.store %out, %y[%m, %n] : !Out, !Y
  }
}
