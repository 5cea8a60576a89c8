"""Complexity and duplication."""

CHECK = "code.complexity"


def measures(report):
    return {finding.subject: finding.measure for finding in report.findings}


SHELF = """
    class Shelf {
      @Get({
        path: "/",
      })
      add( //! function-too-long
        book,
      ) {
        /* one
           two */
        const text = `
          // counts
        `;

        return list.map((each) => { //! function-too-long
          use(each);
          return (
            <p>
              {text}
            </p>
          );
        });
      }
    }
    describe.each([])("suite", () => {
      a();
      b();
    });
"""


def test_code_lines(expect):
    report = expect(CHECK, {"a.tsx": SHELF}, limits={"function_lines": 3})
    assert measures(report) == {"Shelf.add": 8, "Shelf.add.map()": 6}


def test_paths_and_ternaries(expect):
    code = """
        const pick = (a = 1) => { //! too-many-paths
          do { a ||= b?.c; } while (a && b);
          for (const x of a) try { x(() => a || b); } catch { return; }
          return (a ? 1 : 2) ? 3 : f(a ? 4 : 5);
        };
        const deep = a ? (b ? (c ? 1 : 2) : 3) : 4; //! ternary-too-deep
    """
    assert measures(expect(CHECK, code, limits={"complexity": 2})) == {"pick": 8, "": 3}


def test_copies_match_across_spellings(expect):
    typed = """
        export function total(loans: Loan[], rate?: number): object {
          let sum: number = 0; //! repeated-logic
          for (const loan of loans as Loan[]) {
            if (loan.state === "late") { sum += loan.days! * rate; }
          }
          const fee = await round<number>(sum, loans.map((each: Loan) => each.currency));
          return { fee, count: loans.length };
        }
    """
    plain = """
        const owed = async (all, price) => {
          var due = 0 // so far
          for (let one of all)
            if (one.state === 'late') due += one.days * price
          const result = await round(due, all.map(x => x.currency))
          return {fee: result, count: (all.length)}
        }
    """
    files = {"a.ts": typed, "b.js": plain, "c.vue": f"<script>{plain}</script>"}
    expect("code.duplication", files)
    files = {"a.ts": typed.replace("//!", "//"), "b.js": plain.replace("days", "weeks")}
    expect("code.duplication", files)


def test_state_declarations_are_not_logic(expect):
    lines = "".join(f"const [a{n}, set{n}] = useState(start.b{n});" for n in range(8))
    expect("code.duplication", {f"{name}.tsx": f"function A() {{ {lines} }}" for name in "abc"})
