import pytest
import torch
from comparing import assert_matches_literal

from mmtex import ops
from mmtex.ops import backends, literal


@pytest.fixture
def device(kernel_device, monkeypatch):
    """Without a GPU, the interpreter's tensors stand in for CUDA's."""
    monkeypatch.setattr(backends, "_takes_kernels", lambda device: device.type == kernel_device)
    return kernel_device


def inputs():
    return [
        torch.randn(1, 1, 2, 3),
        torch.randn(1, 1, 2, 3),
        torch.randn(1, 2, 2, 3),
        torch.randn(2, 1, 3, 3),
    ]


def run(device, dtype=torch.float32):
    """Both passes, which must be right whatever happens, and what each ran on."""
    assert_matches_literal(
        ops.capture_primitives, literal.capture_primitives, inputs(), device, dtype
    )
    return [ops.last_backends()[f"capture_primitives{end}"] for end in ("", "_backward")]


def sabotage(monkeypatch, name, change):
    launchers = backends._kernels().LAUNCHERS
    launch = launchers[name]
    monkeypatch.setitem(launchers, name, lambda *given: [change(x) for x in launch(*given)])


def test_a_gpu_takes_the_kernel_unless_told_otherwise(device):
    assert [choice.backend for choice in run(device)] == ["triton"] * 2
    with ops.use_backend("portable"):
        assert run(device) == [("portable", "it was asked for")] * 2
    assert "float64" in run(device, torch.float64)[0].reason


def test_a_cpu_takes_the_portable_code(monkeypatch):
    monkeypatch.delenv("TRITON_INTERPRET", raising=False)
    assert run("cpu")[0] == ("portable", "the tensors are on cpu, not on a CUDA GPU")
    with ops.use_backend("triton"), pytest.raises(RuntimeError, match="cannot run: .* on cpu"):
        run("cpu")


def test_without_triton_the_portable_code_runs(device, monkeypatch):
    monkeypatch.setattr(backends, "_kernels", lambda: "No module named 'triton'")
    assert "No module named 'triton'" in run(device)[0].reason


def test_deterministic_mode_avoids_atomics(device, monkeypatch):
    monkeypatch.setattr(torch, "are_deterministic_algorithms_enabled", lambda: True)
    forward, backward = run(device)
    assert forward.backend == "triton" and "deterministic" in backward.reason


@pytest.mark.parametrize(
    "change, reason",
    [
        (lambda x: x * 1.01, "differed"),
        (lambda x: x * torch.nan, "differed"),
        (lambda x: 1 / 0, "ZeroDivision"),
    ],
)
def test_a_faulty_kernel_never_gives_its_result(device, monkeypatch, change, reason):
    sabotage(monkeypatch, "capture_primitives", change)
    with pytest.warns(UserWarning, match="is not used"):
        assert reason in run(device)[0].reason
    assert run(device)[0].backend == "portable"


def test_a_gradient_of_zeros_does_not_count_as_a_check(device, monkeypatch):
    sabotage(monkeypatch, "capture_primitives_backward", lambda x: x * 2)
    leaves = [x.to(device).requires_grad_() for x in inputs()]
    out = ops.capture_primitives(*leaves)
    out.backward(torch.zeros_like(out))  # As behind a new block's zero norm.
    with pytest.warns(UserWarning, match="is not used"):
        assert "differed" in run(device)[1].reason


def test_a_kernel_that_has_passed_runs_alone(device, monkeypatch):
    calls = []
    for _ in range(2):
        given = [x.to(device) for x in inputs()]
        backends.run(
            "capture_primitives",
            lambda *x: calls.append(1) or [literal.capture_primitives(*x)],
            given,
            "auto",
        )
    assert len(calls) == 1
