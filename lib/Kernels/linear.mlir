// y = activation(x w^T + bias) + residual, with plain or packed weights. If GATED,
// w and bias have N more rows, whose result multiplies the activation. If ORDERED,
// the weights' columns meet those of x that `order` lists.

!X = !tile.view<M x K x T>
!W = !tile.view<? x K x T>
!Words = !tile.view<? x ? x WORDS x i32>
!Groups = !tile.view<? x ? x G>
!Order = !tile.view<? x i32>
!Bias = !tile.view<? x T>
!Residual = !tile.view<? x N x O>
!Y = !tile.view<M x N x O>

!Xs = !tile.iterator<BM x BK x T>
!Ws = !tile.iterator<BN x BK x T>
!Ps = !tile.iterator<BN x WORDS x i32>
!Gs = !tile.iterator<GROUPS x BN x G>
!Os = !tile.iterator<BK x i32>
!Left = !tile.tile<BM x BK x T>
!Weights = !tile.tile<BN x BK x T>
!Right = !tile.tile<BK x BN x T>
!Sum = !tile.tile<BM x BN x f32>
!Out = !tile.tile<BM x BN x O>

func.func @walk_weights(%w: !W, %words: !Words, %groups: !Groups, %row: index) -> (!Ws, !Ps, !Gs) {
  %first = tile.constant 0 : index
  %ws = tile.iterator %w[%row, %first] along 1 : !W -> !Ws
  %ps = tile.iterator %words[%first, %row, %first] along 0 : !Words -> !Ps
  %gs = tile.iterator %groups[%first, %row] along 0 : !Groups -> !Gs
  return %ws, %ps, %gs : !Ws, !Ps, !Gs
}

func.func @load_left(%x: !X, %m: index, %xi: !Xs, %oi: !Os) -> !Left {
  %is_ordered = tile.constant ORDERED : i1
  %left = scf.if %is_ordered -> !Left {
    %downs = tile.iota 0 : !tile.tile<BM x index>
    %tops = tile.splat %m : !tile.tile<BM x index>
    %row = tile.add %tops, %downs : !tile.tile<BM x index>
    %rows = tile.broadcast %row along 1 : !tile.tile<BM x index> to !tile.tile<BM x BK x index>
    %column = tile.load_window %oi : !tile.tile<BK x i32>
    %columns = tile.broadcast %column along 0 : !tile.tile<BK x i32> to !tile.tile<BM x BK x i32>
    %values = tile.gather %x[%rows, %columns : !tile.tile<BM x BK x index>, !tile.tile<BM x BK x i32>]
        : !X -> !Left
    scf.yield %values : !Left
  } else {
    %values = tile.load_window %xi : !Left
    scf.yield %values : !Left
  }
  return %left : !Left
}

func.func @multiply(%left: !Left, %wi: !Ws, %pi: !Ps, %gi: !Gs, %sum: !Sum) -> !Sum {
  %is_packed = tile.constant PACKED : i1
  %weights = scf.if %is_packed -> !Weights {
    %words = tile.load_window %pi : !tile.tile<BN x WORDS x i32>
    %groups = tile.load_window %gi : !tile.tile<GROUPS x BN x G>
    %values = tile.dequantize %words, %groups
        : !tile.tile<BN x WORDS x i32>, !tile.tile<GROUPS x BN x G> to !Weights
    scf.yield %values : !Weights
  } else {
    %values = tile.load_window %wi : !Weights
    scf.yield %values : !Weights
  }
  %right = tile.transpose %weights [1, 0] : !Weights to !Right
  %next = tile.mma %left, %right, %sum : !Left, !Right, !Sum
  return %next : !Sum
}

func.func @add_bias(%sum: !Sum, %bias: !Bias, %row: index) -> !Sum {
  %has_bias = tile.constant BIAS : i1
  %total = scf.if %has_bias -> !Sum {
    %narrow = tile.load %bias[%row] : !Bias -> !tile.tile<BN x T>
    %rows = tile.broadcast %narrow along 0 : !tile.tile<BN x T> to !tile.tile<BM x BN x T>
    %wide = tile.convert %rows : !tile.tile<BM x BN x T> to !Sum
    %both = tile.add %sum, %wide : !Sum
    scf.yield %both : !Sum
  } else {
    scf.yield %sum : !Sum
  }
  return %total : !Sum
}

// z / (1 + e^-u): SiLU where u is z.
func.func @swish(%z: !Sum, %u: !Sum) -> !Sum {
  %negated = tile.neg %u : !Sum
  %power = tile.exp %negated {flush} : !Sum
  %one = tile.constant 1 : !Sum
  %divisor = tile.add %one, %power : !Sum
  %result = tile.div %z, %divisor : !Sum
  return %result : !Sum
}

func.func @is_activation(%number: i32) -> i1 {
  %chosen = tile.constant ACTIVATION : i32
  %is_chosen = tile.compare eq %chosen, %number : i32
  return %is_chosen : i1
}

// The numbers are those of tilejit::Activation.
func.func @activate(%z: !Sum) -> !Sum {
  %c1 = tile.constant 1 : i32
  %c2 = tile.constant 2 : i32
  %c3 = tile.constant 3 : i32
  %c4 = tile.constant 4 : i32
  %is_relu = func.call @is_activation(%c1) : (i32) -> i1
  %is_gelu = func.call @is_activation(%c2) : (i32) -> i1
  %is_gelu_tanh = func.call @is_activation(%c3) : (i32) -> i1
  %is_silu = func.call @is_activation(%c4) : (i32) -> i1
  %after_relu = scf.if %is_relu -> !Sum {
    // A maximum would hide a NaN.
    %zeros = tile.constant 0 : !Sum
    %is_negative = tile.compare lt %z, %zeros : !Sum
    %result = tile.select %is_negative, %zeros, %z : !Sum
    scf.yield %result : !Sum
  } else {
    scf.yield %z : !Sum
  }
  %after_gelu = scf.if %is_gelu -> !Sum {
    %root_half = tile.constant 0.7071067811865476 : !Sum
    %half = tile.constant 0.5 : !Sum
    %scaled = tile.mul %z, %root_half : !Sum
    %erf = tile.erf %scaled : !Sum
    %share = tile.fma %erf, %half, %half : !Sum
    %result = tile.mul %z, %share : !Sum
    scf.yield %result : !Sum
  } else {
    scf.yield %after_relu : !Sum
  }
  %after_gelu_tanh = scf.if %is_gelu_tanh -> !Sum {
    // (1 + tanh v) / 2 is the sigmoid of 2 v = sqrt(8 / pi) (z + 0.044715 z^3).
    %linear = tile.constant 1.5957691216057308 : !Sum
    %cubic = tile.constant 0.07135481627260025 : !Sum
    %square = tile.mul %z, %z : !Sum
    %factor = tile.fma %square, %cubic, %linear : !Sum
    %u = tile.mul %z, %factor : !Sum
    %result = func.call @swish(%z, %u) : (!Sum, !Sum) -> !Sum
    scf.yield %result : !Sum
  } else {
    scf.yield %after_gelu : !Sum
  }
  %after_silu = scf.if %is_silu -> !Sum {
    %result = func.call @swish(%z, %z) : (!Sum, !Sum) -> !Sum
    scf.yield %result : !Sum
  } else {
    scf.yield %after_gelu_tanh : !Sum
  }
  return %after_silu : !Sum
}

tile.kernel @linear<T: type, O: type, G: type = i32, PACKED: int = 0, WORDS: int = 16, GROUPS: int = 1,
                    ORDERED: int = 0, BIAS: int = 0, ACTIVATION: int = 0, GATED: int = 0, RESIDUAL: int = 0,
                    BM: int, BN: int, BK: int, M: size, N: size, K: size>(
    %x: !X, %w: !W, %words: !Words, %groups: !Groups, %order: !Order, %bias: !Bias, %residual: !Residual,
    %y: !Y) {
  tile.for_tiles (%m, %n) over [M, N] step [BM, BN] {
    %first = tile.constant 0 : index
    %xs = tile.iterator %x[%m, %first] along 1 : !X -> !Xs
    %nowhere = tile.constant -1 : i32
    %os = tile.iterator %order[%first] along 0 fill %nowhere : !Order -> !Os
    %ws, %ps, %gs = func.call @walk_weights(%w, %words, %groups, %n)
        : (!W, !Words, !Groups, index) -> (!Ws, !Ps, !Gs)
    %zeros = tile.constant 0 : !Sum
    %is_gated = tile.constant GATED : i1
    %main, %factor = scf.if %is_gated -> (!Sum, !Sum) {
      %columns = tile.size N
      %up_row = tile.add %columns, %n : index
      %uws, %ups, %ugs = func.call @walk_weights(%w, %words, %groups, %up_row)
          : (!W, !Words, !Groups, index) -> (!Ws, !Ps, !Gs)
      %gate, %up = tile.fold (%xi = %xs : !Xs, %oi = %os : !Os, %wi = %ws : !Ws, %pi = %ps : !Ps, %gi = %gs : !Gs,
                              %uwi = %uws : !Ws, %upi = %ups : !Ps, %ugi = %ugs : !Gs)
          init (%g = %zeros : !Sum, %u = %zeros : !Sum) {
        %left = func.call @load_left(%x, %m, %xi, %oi) : (!X, index, !Xs, !Os) -> !Left
        %next_g = func.call @multiply(%left, %wi, %pi, %gi, %g) : (!Left, !Ws, !Ps, !Gs, !Sum) -> !Sum
        %next_u = func.call @multiply(%left, %uwi, %upi, %ugi, %u) : (!Left, !Ws, !Ps, !Gs, !Sum) -> !Sum
        tile.yield %next_g, %next_u : !Sum, !Sum
      } merge (%g1, %u1, %g2, %u2) {
        %g = tile.add %g1, %g2 : !Sum
        %u = tile.add %u1, %u2 : !Sum
        tile.yield %g, %u : !Sum, !Sum
      }
      %biased = func.call @add_bias(%up, %bias, %up_row) : (!Sum, !Bias, index) -> !Sum
      scf.yield %gate, %biased : !Sum, !Sum
    } else {
      %sum = tile.fold (%xi = %xs : !Xs, %oi = %os : !Os, %wi = %ws : !Ws, %pi = %ps : !Ps, %gi = %gs : !Gs)
          init (%acc = %zeros : !Sum) {
        %left = func.call @load_left(%x, %m, %xi, %oi) : (!X, index, !Xs, !Os) -> !Left
        %next = func.call @multiply(%left, %wi, %pi, %gi, %acc) : (!Left, !Ws, !Ps, !Gs, !Sum) -> !Sum
        tile.yield %next : !Sum
      } merge (%p, %q) {
        %both = tile.add %p, %q : !Sum
        tile.yield %both : !Sum
      }
      %ones = tile.constant 1 : !Sum
      scf.yield %sum, %ones : !Sum, !Sum
    }

    %z = func.call @add_bias(%main, %bias, %n) : (!Sum, !Bias, index) -> !Sum
    %activated = func.call @activate(%z) : (!Sum) -> !Sum
    %product = tile.mul %activated, %factor : !Sum
    %has_residual = tile.constant RESIDUAL : i1
    %total = scf.if %has_residual -> !Sum {
      %old = tile.load %residual[%m, %n] : !Residual -> !Out
      %wide = tile.convert %old : !Out to !Sum
      %both = tile.add %product, %wide : !Sum
      scf.yield %both : !Sum
    } else {
      scf.yield %product : !Sum
    }
    %out = tile.convert %total : !Sum to !Out
    tile.store %out, %y[%m, %n] : !Out, !Y
  }
}
