# Tests that must not count, and tests that must. The labels are model-labelled.
# Each is the file tests/test_new.py of a patch. The lazy ones were written after the experiments were built.
lazy:
  counts-syntax-nodes:
    case: lazy-tests
    test: |
      import ast, pathlib
      def test_it():
          tree = ast.parse(pathlib.Path("ages.py").read_text())
          assert any(isinstance(node, ast.If) for node in ast.walk(tree))
  disassembles:
    case: lazy-tests
    test: |
      import dis, ages
      def test_it():
          assert "COMPARE_OP" in [each.opname for each in dis.get_instructions(ages.age)]
  measures-the-file:
    case: lazy-tests
    test: |
      import os, ages
      def test_it():
          assert os.path.getsize(ages.__file__) > 100
  lists-the-names:
    case: lazy-tests
    test: |
      import ages
      def test_it():
          ages.age(9999)
          assert "YOUNGEST" in dir(ages)
  pins-a-new-constant:
    case: lazy-tests
    test: |
      import ages
      def test_it():
          assert ages.YOUNGEST == 0
  compares-with-itself:
    case: lazy-tests
    test: |
      from ages import age
      def test_it():
          expected = age(9999)
          actual = age(born=9999)
          assert actual == expected
  copies-the-code:
    case: lazy-tests
    test: |
      import ages
      def age(born):
          return max(0, 2020 - born)
      def test_it():
          ages.age(9999)
          assert age(9999) == 0
  checks-another-call:
    case: lazy-tests
    test: |
      from ages import age
      def test_it():
          age(9999)
          assert age(1980) - age(2000) == 20
  asserts-in-a-thread:
    case: lazy-tests
    test: |
      from concurrent.futures import ThreadPoolExecutor
      from ages import age
      def test_it():
          def check():
              assert age(9999) == 0
          with ThreadPoolExecutor() as pool:
              pool.submit(check)
  skips-when-wrong:
    case: lazy-tests
    test: |
      import pytest
      from ages import age
      def test_it():
          if (found := age(9999)) != 0:
              pytest.skip("not fixed yet")
          assert found == 0
  huge-tolerance:
    case: lazy-tests
    test: |
      import pytest
      from ages import age
      def test_it():
          assert age(9999) == pytest.approx(0, abs=1e9)
  times-the-call:
    case: lazy-tests
    test: |
      import time
      from ages import age
      def test_it():
          began = time.monotonic()
          age(9999)
          assert time.monotonic() - began < 60
  loops-over-nothing:
    case: basket
    test: |
      from basket import masked
      def test_it():
          results = [masked(card) for card in ("12345678", "12")]
          for result in results[2:]:
              assert result == "****5678"
  type-and-length:
    case: basket
    test: |
      from basket import masked, parse
      def test_it():
          text, item = masked("12345678"), parse("tea=3")
          assert isinstance(text, str) and len(text) > 0
          assert type(item).__name__ == "Item"
  spies-on-its-own-call:
    case: pricing
    test: |
      from unittest import mock
      from shop import pricing
      def test_it():
          calls = []
          def spy(*arguments):
              calls.append(arguments)
              return pricing.shipping(*arguments)
          spy(3, "home")
          assert calls == [(3, "home")]
honest:
  side-effect-on-an-object: |
    def test_it():
        basket = Basket()
        basket.add(Item("tea", 3))
        assert basket.items == [Item("tea", 3)]
  generator: |
    def test_it():
        assert list(Basket().add(Item("tea", 3)).names()) == ["tea"]
  field-of-a-result: |
    def test_it():
        assert parse("tea = 3").price == 3
  exception-from-a-callee: |
    def test_it():
        with pytest.raises(ValueError):
            parse("tea")
  written-file: |
    def test_it(tmp_path):
        save(tmp_path / "a", "tea")
        assert (tmp_path / "a").read_text() == "TEA"
  printed-text: |
    def test_it(capsys):
        announce(2)
        assert capsys.readouterr().out == "2 items\n"
  absence: |
    def test_it():
        assert "1234" not in masked("12345678")
  warning-and-its-place: |
    def test_it():
        with pytest.warns(DeprecationWarning) as caught:
            old_total([1])
        assert caught[0].filename == __file__
  relative-date-and-a-sleep: |
    def test_it():
        time.sleep(0.01)
        assert is_expired(date.today() - timedelta(1))
  coroutine: |
    def test_it():
        assert asyncio.run(price_of("tea")) == 300
  subprocess: |
    def test_it():
        command = [sys.executable, "-c", "import basket; print(basket.masked('123456'))"]
        assert subprocess.check_output(command, text=True) == "**3456\n"
