// y = (x - mean x) / sqrt(variance x + epsilon) * weight + bias, along each row.

!Matrix = !tile.view<M x N x T>
!Vector = !tile.view<N x T>
!Stored = !tile.tile<BM x BN x T>
!Wide = !tile.tile<BM x BN x f32>
!Column = !tile.tile<BM x f32>
!Row = !tile.tile<BN x T>
!Places = !tile.tile<BM x BN x i32>

func.func @row_means(%values: !Wide) -> !Column {
  %length = tile.size N
  %count = tile.convert %length : index to f32
  %counts = tile.splat %count : !Column
  %sums = tile.reduce add %values along 1 : !Wide to !Column
  %means = tile.div %sums, %counts : !Column
  return %means : !Column
}

func.func @load_for_each_row(%vector: !Vector) -> !Wide {
  %first = tile.constant 0 : index
  %row = tile.load %vector[%first] : !Vector -> !Row
  %rows = tile.broadcast %row along 0 : !Row to !Stored
  %wide = tile.convert %rows : !Stored to !Wide
  return %wide : !Wide
}

tile.kernel @layer_norm<T: type, BM: int, BN: int covers N, M: size, N: size>(
    %x: !Matrix, %weight: !Vector, %bias: !Vector, %y: !Matrix, %epsilon: f32) {
  tile.for_tiles (%m) over [M] step [BM] {
    %first = tile.constant 0 : index
    %stored = tile.load %x[%m, %first] : !Matrix -> !Stored
    %values = tile.convert %stored : !Stored to !Wide
    %mean = func.call @row_means(%values) : (!Wide) -> !Column
    %means = tile.broadcast %mean along 1 : !Column to !Wide
    %shifted = tile.sub %values, %means : !Wide

    // Past the end of the row the tile held zeros, which the shift has changed.
    %length = tile.size N
    %end = tile.convert %length : index to i32
    %ends = tile.splat %end : !Places
    %columns = tile.iota 1 : !Places
    %inside = tile.compare lt %columns, %ends : !Places
    %zeros = tile.constant 0 : !Wide
    %centred = tile.select %inside, %shifted, %zeros : !Wide

    %squares = tile.mul %centred, %centred : !Wide
    %variance = func.call @row_means(%squares) : (!Wide) -> !Column
    %epsilons = tile.splat %epsilon : !Column
    %padded = tile.add %variance, %epsilons : !Column
    %scale = tile.rsqrt %padded : !Column
    %scales = tile.broadcast %scale along 1 : !Column to !Wide
    %normal = tile.mul %centred, %scales : !Wide

    %weights = func.call @load_for_each_row(%weight) : (!Vector) -> !Wide
    %biases = func.call @load_for_each_row(%bias) : (!Vector) -> !Wide
    %result = tile.fma %normal, %weights, %biases : !Wide
    %out = tile.convert %result : !Wide to !Stored
    tile.store %out, %y[%m, %first] : !Stored, !Matrix
  }
}
