"""The account of how well a file was labelled."""

from sepset.analysis.chunks import ChunkScore, TaggingScore
from sepset.cli.display import show_lines, show_table

_SHARES = "precision", "recall", "f1"


def score_document(score: TaggingScore) -> dict[str, object]:
    kinds = {kind: _fields(each) for kind, each in score.kinds.items()}
    chunks = score.chunks and _fields(score.chunks) | {"kinds": kinds}
    return {"accuracy": score.accuracy, "chunks": chunks}


def _fields(chunks: ChunkScore) -> dict[str, object]:
    return {name: getattr(chunks, name) for name in (*_SHARES, *chunks._fields)}


def score_line(score: TaggingScore) -> str:
    line = f"accuracy {score.accuracy:.4f}"
    if (chunks := score.chunks) is None:
        return line
    shares = f"precision {chunks.precision:.4f}, recall {chunks.recall:.4f}, F1 {chunks.f1:.4f}"
    return f"{line}; chunks: {shares}"


def show_score(score: TaggingScore) -> None:
    """A row for each kind of chunk, if there are any, and then the whole."""
    if score.kinds:
        rows = (
            [kind, *(f"{getattr(each, name):.4f}" for name in _SHARES), f"{each.given:,}"]
            for kind, each in score.kinds.items()
        )
        show_table(["chunk", "precision", "recall", "F1", "given"], rows)
        print()
    show_lines(score_line(score))
