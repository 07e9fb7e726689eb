// y = exp(x - max x) / sum exp(x - max x), along each row.
//
// A tile covers whole rows, so each is read once. The planner picks BM and BN.

!Matrix = !tile.view<M x N x T>
!Stored = !tile.tile<BM x BN x T>
!Wide = !tile.tile<BM x BN x f32>
!Column = !tile.tile<BM x f32>

tile.kernel @softmax<T: type, BM: int, BN: int covers N, M: size, N: size>(
    %x: !Matrix, %y: !Matrix) {
  tile.for_tiles (%m) over [M] step [BM] {
    %first = tile.constant 0 : index
    %lowest = tile.constant -inf : !tile.param<T>
    %stored = tile.load %x[%m, %first] fill %lowest : !Matrix -> !Stored
    %values = tile.convert %stored : !Stored to !Wide

    %top = tile.reduce max %values along 1 : !Wide to !Column
    %tops = tile.broadcast %top along 1 : !Column to !Wide
    %shifted = tile.sub %values, %tops : !Wide
    %powers = tile.exp %shifted : !Wide

    %sum = tile.reduce add %powers along 1 : !Wide to !Column
    %one = tile.constant 1 : !Column
    %scale = tile.div %one, %sum : !Column
    %scales = tile.broadcast %scale along 1 : !Column to !Wide
    %result = tile.mul %powers, %scales : !Wide
    %out = tile.convert %result : !Wide to !Stored
    tile.store %out, %y[%m, %first] : !Stored, !Matrix
  }
}
