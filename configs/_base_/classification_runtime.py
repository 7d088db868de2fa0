default_scope = "mmpretrain"
runner_type = "mmtex.Runner"
accelerate = True  # bfloat16 and channels last, on GPUs and CPUs that have bfloat16.
randomness = dict(seed=0)
env_cfg = dict(
    cudnn_benchmark=True,
    mp_cfg=dict(mp_start_method="fork", opencv_num_threads=0),
    dist_cfg=dict(backend="nccl"),
)
visualizer = dict(
    type="UniversalVisualizer",
    vis_backends=[dict(type="LocalVisBackend"), dict(type="TensorboardVisBackend")],
)
default_hooks = dict(
    logger=dict(type="LoggerHook", interval=20),
    checkpoint=dict(type="mmtex.CheckpointHook", interval=1, max_keep_ckpts=2),
)
log_level = "INFO"
load_from = None
resume = False

# These data sets have no validation images, so "validation" reports on the test images. Nothing is
# chosen by it: the result is the last epoch's.
val_cfg = dict()
test_cfg = dict()
val_evaluator = dict(type="Accuracy", topk=1)
test_evaluator = val_evaluator
tta_model = dict(type="AverageClsScoreTTA")
