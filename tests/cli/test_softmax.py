import sepset as ss
from tests.softmaxes import belief_network


def test_a_wide_network_is_described_sampled_fitted_and_queried(sepset, tmp_path):
    model, rows, new = (tmp_path / name for name in ("m.sepset", "rows.csv", "new.sepset"))
    ss.write(belief_network(60, 2, scale=0.2), model)
    assert sepset.json("info", model)["counts"]["edges"] == 120
    ss.sample(ss.read(model), 300, seed=0).to_csv(rows, index=False)
    assert sepset.json("fit", model, rows, "-o", new, "--c1", 1000)["moment_gap"] < 1e-7
    assert not any(ss.read(new).cpts["b0"].weights.values())
    assert sepset.json("score", model, rows)["scores"] == {}
    assert "--approximate 10" in sepset.mistake("query", model, "-e", "b0=1")
    assert not sepset.json("query", model, "-e", "b0=1", "--approximate", 0.5)["exact"]
