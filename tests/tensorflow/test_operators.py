"""Each operator at small sizes, 0 and 1 included: its facts hold, and its requirements are TensorFlow's."""

import random

import pytest
import tensorflow.compat.v1 as tf
from harness import Case, check_claim

raw = tf.raw_ops


def size(x, axis=0):
    return tf.shape(x)[axis]


def weights(*shape):
    return tf.ones(shape)


def conv(padding, strides=2, dilations=1):
    return lambda x: tf.nn.conv2d(x, weights(3, 2, 2, 4), strides, padding, dilations=dilations)


def batch_norm(data_format, training):
    def build(x, c):
        return raw.FusedBatchNormV3(
            x=x, scale=c, offset=c, mean=c, variance=c, data_format=data_format, is_training=training
        )[:3]

    return build


EXACT = {
    "broadcast": ("a,1,b c,b", lambda x, y: [x + y, x > y, tf.math.squared_difference(x, y)]),
    "add_n": ("a,b b,a", lambda x, y: tf.add_n([x, y])),
    "size arithmetic": (
        "a b",
        lambda x, y: [
            (size(x) - 3) // 2,
            (size(x) - 3) % 2,
            tf.truncatediv(size(x) - 3, 2),
            tf.truncatemod(size(x) - 3, 2),
            tf.maximum(size(x), size(y)),
            tf.cast(tf.ceil(tf.cast(size(x), tf.float32) / 2), tf.int32),
        ],
    ),
    "select": ("b:a b,c b,c", lambda c, x, y: raw.Select(condition=c, x=x, y=y)),
    "select_v2": ("b:a b,c b,1", lambda c, x, y: raw.SelectV2(condition=c, t=x, e=y)),
    "clip": ("a,b", lambda x: raw.ClipByValue(t=x, clip_value_min=0.0, clip_value_max=1.0)),
    "reductions": ("a,b,c", lambda x: [tf.reduce_sum(x, -1), tf.reduce_max(x, [0, 2], True), tf.reduce_mean(x, [])]),
    "arg_max": ("a,b", lambda x: tf.argmax(x, 1)),
    "cumsum": ("a,b", lambda x: [tf.cumsum(x, 1), tf.cumsum(tf.shape(x), exclusive=True)]),
    "matmul": ("a,b c,a", lambda x, y: [tf.matmul(x, y, True, True), tf.matmul(x, y, False, True)]),
    "batch_matmul": ("a,2,b c,b,3", lambda x, y: tf.matmul(x, y)),
    "old batch_matmul": ("a,2,b c,b,3", lambda x, y: raw.BatchMatMul(x=x, y=y)),
    # TensorFlow forgets to compare a label whose first size is 0.
    "einsum": ("a,b+1,2 c,2", lambda x, y: tf.einsum("abk,bk->ab", x, y)),
    "rfft": ("a,b", lambda x: raw.RFFT(input=x, fft_length=[4])),
    "shape queries": ("a,b c", lambda x, y: [tf.size(x), raw.Rank(input=x), tf.shape_n([x, y], tf.int64)]),
    "reshape": ("a,b c", lambda x, y: tf.reshape(x, [size(y), -1])),
    "reshape by pairs": ("a,b", lambda x: tf.reshape(x, [-1, 2, size(x, 1)])),
    "squeeze": ("a,b", lambda x: tf.squeeze(tf.expand_dims(x, -1), [0, -1])),
    "transpose": ("a,b,2", lambda x: tf.transpose(x, tf.invert_permutation([1, 2, 0]))),
    "bitcast": ("a,b", lambda x: [tf.bitcast(x, tf.uint8), tf.bitcast(x, tf.int64)]),
    "concat": ("a,b c,2", lambda x, y: tf.concat([x, y], 0)),
    "old concat": ("a,b a,c", lambda x, y: raw.Concat(concat_dim=1, values=[x, y])),
    "stack": ("a,b b,a", lambda x, y: tf.stack([x, y], -1)),
    "unstack": ("a,b", lambda x: tf.unstack(x, 2, axis=1)),
    "split": ("a,b", lambda x: tf.split(x, 2, -1)),
    "split by sizes": ("a,b", lambda x: tf.split(x, [2, -1, 1], 1)),
    "tile": ("a,b", lambda x: tf.tile(x, [2, size(x) - 1])),
    "broadcast_to": ("a b,c", lambda x, y: tf.broadcast_to(x, tf.shape(y))),
    "broadcast_args": ("a b,c", lambda x, y: tf.broadcast_dynamic_shape(tf.shape(x), tf.shape(y))),
    "pad": ("a,b", lambda x: tf.pad(x, [[1, 2], [0, size(x) - 2]])),
    "reflect": ("a,b", lambda x: tf.pad(x, [[1, 2], [0, 0]], "REFLECT")),
    "symmetric": ("a,b", lambda x: tf.pad(x, [[1, 2], [0, 0]], "SYMMETRIC")),
    "fill": ("a", lambda x: [tf.fill([size(x) - 1, 2], 7), raw.ZerosLike(x=x), raw.OnesLike(x=tf.shape(x))]),
    "range": ("a b", lambda x, y: [tf.range(size(x), size(y), 2), tf.range(size(y), 1, -1)]),
    "lin_space": ("a", lambda x: raw.LinSpace(start=0.0, stop=1.0, num=size(x))),
    "one_hot": ("i:a b", lambda x, y: tf.one_hot(x, size(y) - 1, axis=0)),
    "eye": ("a", lambda x: tf.eye(size(x))),
    "band": ("a,b", lambda x: tf.linalg.band_part(x, 2, -1)),
    "random": ("a", lambda x: [tf.random.normal([size(x), 2]), tf.random.stateless_uniform([size(x)], [1, 2])]),
    "ensure_shape": ("a,b", lambda x: tf.ensure_shape(x, [None, 3])),
    "slice": ("a,b c", lambda x, y: tf.slice(x, [1, size(y)], [2, -1])),
    "subscripts": ("a,b,c", lambda x: [x[1:, ..., None, ::-2], x[-2, :3], x[..., size(x) - 1]]),
    "subscripts of a shape": ("a,b,c", lambda x: [tf.shape(x)[::-1], tf.shape(x)[-2], tf.shape(x)[1:]]),
    "reverse": ("a,b", lambda x: [tf.reverse(x, [-1]), tf.reverse(tf.shape(x), [0]), tf.roll(x, 1, 0)]),
    "gather": ("2,a,3 b", lambda x, y: tf.gather(x, tf.range(size(y)), axis=1)),
    "batched gather": ("a,3,2 i:b,c", lambda x, i: tf.gather(x, i, axis=1, batch_dims=1)),
    "gather_nd": ("a,b,c", lambda x: tf.gather_nd(x, [[1, 1], [0, 0]])),
    "scatter_nd": ("a,2", lambda x: tf.scatter_nd(tf.range(size(x))[:, None], x, [4, 2])),
    "top_k": ("a,b", lambda x: tf.math.top_k(x, 2)),
    "search_sorted": ("a,b c,2", lambda x, y: raw.LowerBound(sorted_inputs=x, values=y)),
    "conv, valid": ("1,a,b,2", conv("VALID")),
    "conv, same": ("a,b,c,2", conv("SAME")),
    "conv, explicit": ("1,a,b,2", conv([[0, 0], [1, 0], [0, 2], [0, 0]])),
    "conv, dilated": ("1,a,b,2", conv("VALID", 1, 2)),
    "conv, grouped": ("1,3,3,a", conv("SAME")),
    "conv3d": ("1,a,b,3,2", lambda x: tf.nn.conv3d(x, weights(2, 3, 1, 2, 4), [1, 1, 2, 1, 1], "VALID")),
    "depthwise": ("1,a,b,c", lambda x: tf.nn.depthwise_conv2d_native(x, weights(3, 2, 2, 3), [1, 2, 2, 1], "VALID")),
    "transposed conv": (
        "1,a,2,4 b",
        lambda x, y: tf.nn.conv2d_transpose(x, weights(3, 2, 2, 4), [1, size(y) + 1, 4, 2], [1, 2, 2, 1], "SAME"),
    ),
    "pools": ("1,a,b,2", lambda x: [tf.nn.max_pool2d(x, 3, 2, "VALID"), tf.nn.avg_pool2d(x, 3, 2, "SAME")]),
    "pool3d": ("1,a,b,2,2", lambda x: tf.nn.max_pool3d(x, 2, 2, "VALID")),
    "patches": ("1,a,b,2", lambda x: tf.image.extract_patches(x, [1, 2, 2, 1], [1, 1, 2, 1], [1, 2, 1, 1], "VALID")),
    "bias": ("a,b,c b", lambda x, y: [tf.nn.bias_add(x, y), tf.nn.bias_add(x, y, "NCHW")]),
    "batch norm": ("1,a,2,b c", batch_norm("NHWC", False)),
    "batch norm, NCHW": ("1,b,a,2 c", batch_norm("NCHW", True)),
    "softmax": ("a,b", tf.nn.softmax),
    "space_to_depth": ("1,a,b,c", lambda x: tf.space_to_depth(x, 2)),
    "depth_to_space": ("1,a,b,c", lambda x: tf.depth_to_space(x, 2)),
    "space_to_batch": ("a,b,c,1", lambda x: tf.space_to_batch_nd(x, [2, 3], [[1, 0], [0, 0]])),
    "batch_to_space": ("a,b,1", lambda x: tf.batch_to_space_nd(x, [2], [[1, 2]])),
    "resize": ("1,a,b,c", lambda x: tf.image.resize_bilinear(x, [2 * size(x, 1), size(x, 2) - 1])),
    "resize, nearest": ("a,b,2,c", lambda x: tf.image.resize_nearest_neighbor(x, [3, 3])),
    "crop_and_resize": ("1,a,2,3 b,4 i:c", lambda x, b, i: tf.image.crop_and_resize(x, b, i * 0, [2, 3])),
    "colours": ("a,b", tf.image.rgb_to_hsv),
    "padded suppression": (
        "a,4 b",
        lambda x, y: raw.NonMaxSuppressionV4(
            boxes=x, scores=y, max_output_size=3, iou_threshold=0.5, score_threshold=0.0, pad_to_max_output_size=True
        ),
    ),
}

BOUNDED = {
    "where": ("a,b", lambda x: tf.where(x > 0)),
    "boolean_mask": ("a,2", lambda x: tf.boolean_mask(x, x[:, 0] > 0)),
    "unique": ("a", lambda x: tf.unique_with_counts(tf.round(x))),
    "list_diff": ("a b", tf.setdiff1d),
    "partition": ("a,2", lambda x: tf.dynamic_partition(x, tf.cast(x[:, 0] > 0, tf.int32), 2)),
    "suppression": ("a,4 b", lambda x, y: tf.image.non_max_suppression_with_scores(x, y, 3)),
}


@pytest.mark.parametrize("name", EXACT)
def test_sizes_are_exact(tmp_path, name):
    Case(tmp_path, *EXACT[name]).examine()


@pytest.mark.parametrize("name", BOUNDED)
def test_sizes_that_depend_on_data_are_bounded(tmp_path, name):
    case = Case(tmp_path, *BOUNDED[name])
    report = case.examine(exact=False)
    assert all(high <= 25 for name in case.outputs for _, high in report["tensors"][name]["shape_range"])


@pytest.mark.parametrize("seed", range(40))
def test_strided_slice_with_every_mask(tmp_path, seed):
    generator = random.Random(seed)
    count = generator.randint(1, 3)
    masks = {
        f"{name}_mask": generator.getrandbits(count) & generator.getrandbits(count)
        for name in ("begin", "end", "new_axis", "shrink_axis")
    }
    masks["ellipsis_mask"] = generator.choice([0, 1 << generator.randrange(count)])
    begin, end = ([generator.randint(-4, 4) for _ in range(count)] for _ in range(2))
    strides = [1 if masks["shrink_axis_mask"] >> i & 1 else generator.choice([-2, -1, 1, 2]) for i in range(count)]
    Case(tmp_path, "a,b,c", lambda x: tf.strided_slice(x, begin, end, strides, **masks)).examine()


def test_channels_first_gives_the_transposed_sizes(tmp_path):
    """TensorFlow has no CPU kernels for NCHW, so an NHWC twin is what runs."""

    def layers(x, order):
        return [
            tf.nn.conv2d(x, weights(3, 2, 4, 5), [2, 1], "VALID", data_format=order),
            tf.nn.max_pool2d(x, [2, 3], [3, 2], "SAME", order),
            tf.depth_to_space(x, 2, data_format=order),
        ]

    def channels_first(x):
        return [tf.transpose(y, [0, 2, 3, 1]) for y in layers(tf.transpose(x, [0, 3, 1, 2]), "NCHW")]

    report = Case(tmp_path, "1,a,b,4", channels_first, low=3).report()
    twin = Case(tmp_path, "1,a,b,4", lambda x: layers(x, "NHWC"), low=3)
    for point, results in twin.runs():
        for name, result in zip(twin.outputs, results, strict=True):
            check_claim(report["tensors"][name], result, point, exact=True)
