"""What `doctor` says of rules, columns and learning."""


def said(world, **config):
    return " ".join(world.run("doctor", **config).output.split())


def test_a_rule_that_the_catalog_overrides_is_a_warning(world):
    world.table("tagged")
    world.table("plain", tags=())
    world.set_property("plain", "freshness.column", "loaded_at")

    text = said(world, rules=[{"match": "*", "cadence": "6h", "column": "seen"}])

    assert "`cadence: 6h` does nothing for sqlite:shop.main.tagged, since the tag daily_" in text
    assert "`column: seen` does nothing for sqlite:shop.main.plain, since the property" in text
    assert "does nothing" not in said(world, rules=[{"match": "*", "cadence": "daily"}])


def test_an_ambiguous_column_is_not_a_table_that_cannot_be_read(world):
    world.sql("CREATE TABLE t (packed_at TIMESTAMP, shipped_at TIMESTAMP)")
    world.table("t", None)

    text = said(world)

    assert "sqlite:shop.main.t needs a column to be named" in text
    assert "Cannot read" not in text


def test_it_says_what_learning_will_cost(world):
    world.table("a", tags=())
    world.table("b", tags=())
    world.view("view", "a")

    text = said(world, learn=True)

    assert "It has 2 tables to learn" in text
    assert "expect 2 readings a day if all are loaded daily, and 64 if all must be watched" in text
    assert "none has a usable cadence" not in text
