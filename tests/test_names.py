import ast
from collections import Counter

from support import ROOT


def test_no_type_name_is_defined_twice():
    def names(statement):
        if isinstance(statement, ast.ClassDef):
            return [statement.name]
        return [target.id for target in getattr(statement, "targets", ()) if hasattr(target, "id")]

    modules = (ast.parse(path.read_text()) for path in (ROOT / "ecc_core").rglob("*.py"))
    counts = Counter(name for module in modules for each in module.body for name in names(each))
    types = {name for name in counts if name[0].isupper() and not name.isupper()}
    assert "Core" in types
    assert not {name for name in types if counts[name] > 1}
