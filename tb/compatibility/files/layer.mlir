!mxfp4 = !tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:f4E2M1FN>
func.func @layer(%x: tensor<1x1x2xi8>, %w: tensor<1x1x2xi8>, %zx: tensor<1xi8>, %zw: tensor<1xi8>) -> tensor<1x1x1xi32> {
  %y = tosa.matmul_t %x, %w, %zx, %zw : (tensor<1x1x2xi8>, tensor<1x1x2xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x1xi32>
  return %y : tensor<1x1x1xi32>
}
func.func @scaled(%x: tensor<1x1x32x!mxfp4>, %w: tensor<1x1x32x!mxfp4>) -> tensor<1x1x1xf32> {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %y = tosa.matmul_t %x, %w, %zero, %zero : (tensor<1x1x32x!mxfp4>, tensor<1x1x32x!mxfp4>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x1xf32>
  return %y : tensor<1x1x1xf32>
}
