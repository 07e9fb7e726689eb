// y = x / sqrt(mean x^2 + epsilon) * weight, along each row.

!Matrix = !tile.view<M x N x T>
!Vector = !tile.view<N x T>
!Stored = !tile.tile<BM x BN x T>
!Wide = !tile.tile<BM x BN x f32>
!Column = !tile.tile<BM x f32>
!Row = !tile.tile<BN x T>

tile.kernel @rms_norm<T: type, BM: int, BN: int covers N, M: size, N: size>(
    %x: !Matrix, %weight: !Vector, %y: !Matrix, %epsilon: f32) {
  %length = tile.size N
  %count = tile.convert %length : index to f32
  tile.for_tiles (%m) over [M] step [BM] {
    %first = tile.constant 0 : index
    %stored = tile.load %x[%m, %first] : !Matrix -> !Stored
    %values = tile.convert %stored : !Stored to !Wide

    %squares = tile.mul %values, %values : !Wide
    %sum = tile.reduce add %squares along 1 : !Wide to !Column
    %counts = tile.splat %count : !Column
    %mean = tile.div %sum, %counts : !Column
    %epsilons = tile.splat %epsilon : !Column
    %padded = tile.add %mean, %epsilons : !Column
    %scale = tile.rsqrt %padded : !Column
    %scales = tile.broadcast %scale along 1 : !Column to !Wide
    %normal = tile.mul %values, %scales : !Wide

    %row = tile.load %weight[%first] : !Vector -> !Row
    %rows = tile.broadcast %row along 0 : !Row to !Stored
    %weights = tile.convert %rows : !Stored to !Wide
    %result = tile.mul %normal, %weights : !Wide
    %out = tile.convert %result : !Wide to !Stored
    tile.store %out, %y[%m, %first] : !Stored, !Matrix
  }
}
