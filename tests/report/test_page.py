"""Opens pages from `kpick report` in headless Chromium. Usage: test_page.py KPICK CHROMIUM"""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import synthetic
from browser import Browser

KPICK, CHROMIUM = sys.argv[1:3]
SHAPES = "#shapes tbody td:first-child"
HOSTILE = {
    "<script>window.ran=1</script>": None,
    "</script><img src=x onerror='window.ran=1'>": None,
    "<!--<script>": None,
    "\"'`${window.ran=1}&amp;\\": None,
    "__proto__": None,
    "\x1b[31m\x9b2J": "\\u001b[31m\\u009b2J",
    "a\u2028b\u202ec": "a\\u2028b\\u202ec",
}


class PageTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory(prefix="kpick-page-", ignore_cleanup_errors=True)
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        cls.browser = Browser(CHROMIUM, cls.folder)
        cls.addClassCleanup(cls.browser.close)

    def open(self, *documents, width=1280, scheme="light"):
        paths = [self.folder / f"<b>{i}.json" for i in range(len(documents))]
        for path, document in zip(paths, documents, strict=True):
            path.write_text(json.dumps(document))
        page = self.folder / "page.html"
        subprocess.run(
            [KPICK, "report", *paths, "--output", page], check=True, stdout=subprocess.DEVNULL
        )
        self.browser.resize(width)
        self.browser.prefer(scheme)
        self.browser.open(page)
        return self.browser

    def tearDown(self):
        self.assertEqual(self.browser.errors(), [])
        self.assertEqual(len(self.browser.events("Network.requestWillBeSent")), 1)
        self.assertNotRegex(self.browser.each("main", "e.innerText")[0], r"NaN|undefined|\[object")

    def rows(self, section):
        return self.browser.each(f"{section} tbody tr", "[...e.cells].map(c => c.textContent)")

    def marks(self, section, kind):
        """A path holds one move for each mark."""
        return sum(
            self.browser.each(
                f"{section} .plot {kind}", "e.getAttribute('d').split('M').length - 1"
            )
        )

    def test_five_shapes_show_winners_and_the_crossover(self):
        page = self.open(synthetic.five_shapes())
        self.assertEqual([row[1] for row in self.rows("#shapes")], ["loop"] * 3 + ["threads"] * 2)
        self.assertEqual(
            self.rows("#shapes")[3][:5],
            ["{10000}", "threads", "7.50 \xb5s", "2.67\xd7", "\u2713 clear"],
        )
        self.assertEqual([self.marks("#winners", f".series-{i}") for i in (0, 1)], [3, 2])
        self.assertEqual(self.rows("#size"), [["1 1000 \u2192 10000", "loop", "threads"]])
        [mark] = page.each("#size .crossover", "e.x1.baseVal.value")
        ticks = dict(page.each("#size .plot text", "[e.textContent, e.x.baseVal[0].value]"))
        self.assertTrue(ticks["1000"] < mark < ticks["10000"])
        figures = page.each("#size .legend path", "e.getAttribute('d')")
        self.assertEqual(len(set(figures)), 2)
        self.assertEqual(
            self.rows("#shares")[0], ["fill", "750 \xb5s", "75.0%", "1.60\xd7", "4.00\xd7"]
        )
        self.assertIn("cpus8governorunknown", page.texts("#environment dl")[0])

    def test_a_search_shows_its_progress_and_its_parameters(self):
        points = [[[a, b], "timed", 10**6 * (9 - a), 5] for a in range(1, 5) for b in range(2)]
        search = {
            "space": "<i>",
            "parameters": ["<b>", "idle"],
            "finalists": [6],
            "points": [*points, [[5, 0], "crashed", 0, 5]],
        }
        searched = synthetic.decision("fill", [1], {"<i>/4/0": 5000.0}) | {"searches": [search]}
        page = self.open(synthetic.evidence([searched]))
        self.assertEqual(page.texts("#search h2"), ["Search of <i> for {1}"])
        self.assertIn("9 points", page.texts("#search .note")[0])
        self.assertEqual(self.marks("#search", ".marks"), 8)
        [line] = page.each("#search .plot .series-0", "e.getAttribute('d')")
        self.assertEqual(line.count("V"), 3)
        self.assertEqual([row[::2] for row in self.rows("#search")], [["<b>", "4"], ["idle", "0"]])

    def test_a_warning_leads_to_its_race(self):
        page = self.open(synthetic.five_shapes())
        page.click("#warnings tbody button")
        self.assertEqual(page.texts(SHAPES), ["{1000}"])
        self.assertEqual(page.texts("#race h2"), ["Race of fill {1000}"])
        self.assertEqual(
            page.texts("#race .alert"), ["\u26a0 drift the clock speed drifted by 12%"]
        )
        kinds = (".marks", ".hollow", ".disturbed", ".stalls", ".untimed")
        self.assertEqual([self.marks("#race", kind) for kind in kinds], [10, 2, 4, 4, 1])
        conditions = dict(page.each("#race dt", "[e.textContent, e.nextSibling.textContent]"))
        self.assertEqual(conditions["Throughput"], "2.50 GFLOP/s")
        self.assertEqual(conditions["Disturbed samples"], "0.0%")
        self.assertEqual(conditions["Output"], "unverified")
        self.assertNotIn("Load", conditions)
        page.choose("#race-across", "time")
        self.assertIn("time spent in trials", page.texts("#race .plot")[0])

        page.click("#ops button:last-child")
        self.assertEqual(page.texts(SHAPES), ["{}"])
        self.assertIn("no samples", page.texts("#race")[0])

    def test_a_mark_has_a_tooltip_and_picks_its_shape(self):
        page = self.open(synthetic.five_shapes())
        # The middle of loop's three marks.
        page.point("#winners .plot .series-0", "mouseMoved")
        self.assertEqual(page.texts("#tooltip div")[:2], ["{100}", "loop: 200 ns"])
        page.click("#winners .plot .series-0")
        self.assertEqual(page.texts("#race h2"), ["Race of fill {100}"])
        self.assertEqual(page.texts("#shapes [aria-current] button"), ["{100}"])

    def test_five_thousand_shapes_filter_sort_and_page(self):
        page = self.open(synthetic.five_thousand_shapes())
        self.assertEqual(self.marks("#winners", ".marks"), 5000)
        self.assertLess(page.evaluate("document.querySelectorAll('main *').length"), 1000)
        page.click("#shapes [aria-label='Last page']")
        self.assertEqual(page.texts("#shapes [role=status]"), ["4,981\u20135,000 of 5,000"])
        self.assertEqual(page.texts(SHAPES)[-1], "{50, 8192, 8192}")
        page.type("#shape-filter", "skinny 4096")
        self.assertEqual(page.texts("#shapes [role=status]"), ["1\u201320 of 304"])
        for _ in range(2):
            page.click("#shapes th:nth-child(3) button")
        self.assertEqual(page.texts(SHAPES)[0], "{16, 4096, 8192}")
        page.choose("#shape-verdict", "tie")
        self.assertEqual(page.texts("#shapes [role=status]"), ["1\u201319 of 19"])
        page.click("#shapes tbody tr:first-child button")
        self.assertEqual(page.each("#size-held", "e.value"), ["{\u2217, 4096, 8192}"])
        self.assertEqual(self.rows("#size"), [["1 17 \u2192 18", "skinny", "packed"]])
        page.choose("#size-axis", "integer 2")
        self.assertIn("No crossover", page.texts("#size")[0])
        page.choose("#size-axis", "FLOPs")
        self.assertIn("FLOPs alone do not decide", page.texts("#size")[0])
        page.type("#shape-filter", "51")
        self.assertEqual(page.texts("#shapes [role=status]"), ["Nothing matches"])

    def test_the_map_tells_predictions_from_winners(self):
        page = self.open(synthetic.live_run(10_000))
        self.assertEqual(self.marks("#winners", ".raced"), 3)
        self.assertTrue(50 < self.marks("#winners", ".predicted") < 500)
        self.assertEqual(
            page.texts("#winners .legend li"),
            [
                "packed 1 win, 9,959 predictions",
                "row 2 wins, 38 predictions",
                "raced",
                "predicted (small and pale)",
            ],
        )
        ticks = dict(page.each("#winners .plot text", "[e.textContent, e.x.baseVal[0].value]"))
        self.assertAlmostEqual(ticks["4"] - ticks["2"], ticks["64"] - ticks["32"], 1)
        self.assertIn("m (log) \u2192", ticks)
        [sentence] = page.texts("#winners .sentences li")
        self.assertIn("<n> = 8: row is predicted to be fastest up to m = 40, then packed", sentence)

        ring = page.each("#winners .ring[d]", "e.getAttribute('d')")
        page.click("#shapes tbody tr:nth-child(2) button")
        self.assertNotEqual(page.each("#winners .ring[d]", "e.getAttribute('d')"), ring)
        self.assertEqual(page.texts("#race h2"), ["Prediction for gemm {2, 8}"])
        self.assertEqual(self.rows("#race")[0][:2], ["row", "~400 ns"])
        self.assertEqual(self.rows("#shapes")[1][1:5], ["row", "\u2013", "\u2013", "~ predicted"])
        self.assertNotIn("undecided", page.each("body", "e.innerText")[0])

    def test_a_frozen_prediction_is_no_winner(self):
        stored = Path("tests/evidence/files/format-1-predictions.json")
        page = self.open(json.loads(stored.read_text()))
        page.click("#shapes tbody tr:last-child button")
        self.assertEqual(page.texts("#race h2"), ["Prediction for scale {100, 8}"])
        self.assertNotRegex(page.texts("#race")[0], "winner|provisional")
        self.assertEqual(self.marks("#winners", ".predicted"), 2)

    def test_256_impls_are_all_within_reach(self):
        page = self.open(synthetic.many_impls())
        self.assertEqual(page.texts("#size .legend li")[8:], ["248 other impls", "the winner"])
        self.assertEqual(len(page.texts("#size .line")), 256)
        page.choose("#size-singled", "tile-200")
        self.assertEqual(len(page.texts("#size .line.series-singled")), 1)
        page.click("#size [aria-label='Last page']")
        self.assertEqual(self.rows("#size")[-1], ["19 19 \u2192 20", "tile-19", "tile-20"])
        page.click("#race [aria-label='Last page']")
        self.assertEqual(self.rows("#race")[-1][0], "tile-255")

    def test_ties_make_no_crossover(self):
        flips = [synthetic.decision("op", [n], {"a": 100.0, "b": 99.5 + n % 2}) for n in range(6)]
        self.assertIn("No crossover", self.open(synthetic.evidence(flips)).texts("#size")[0])

    def test_shape_integers_keep_64_bits(self):
        sizes = [2**63 - 1, 2**63 - 3, 2**63 - 2]
        decisions = [
            synthetic.decision("op", [n, -(2**63)], {"a": 9.0, "b": 5.0 + 5 * (n < sizes[0])})
            for n in sizes
        ]
        page = self.open(synthetic.evidence(decisions))
        self.assertEqual(page.texts(SHAPES), [f"{{{n}, {-(2**63)}}}" for n in sorted(sizes)])
        self.assertEqual(self.rows("#size")[0][0], f"1 {sizes[2]} \u2192 {sizes[0]}")
        self.assertEqual(self.marks("#size", ".marks"), 6)
        page.type("#shape-filter", str(sizes[2]))
        self.assertEqual(len(page.texts(SHAPES)), 1)

    def test_absurd_times_do_not_hang_the_page(self):
        decisions = [
            synthetic.decision("op", [n], {"a": 5e-324, "b": 1.79e308}, 0, margin=0, flops=flops)
            for n, flops in ((1, 5e-324), (2, 1.79e308))
        ]
        page = self.open(synthetic.evidence(decisions))
        page.choose("#size-relative", "ratio")
        self.assertEqual(self.marks("#size", ".marks"), 4)

    def test_too_many_decisions_are_refused(self):
        least = synthetic.decision("op", [], {"a": 1.0}, 0, impls=[], winner=None)
        path, page = self.folder / "many.json", self.folder / "refused.html"
        path.write_text(json.dumps(synthetic.evidence([least] * 9091)))
        run = subprocess.run([KPICK, "report", *[path] * 11, "--output", page], capture_output=True)
        self.assertIn(b"100001 decisions are over a page's limit of 100000", run.stderr)
        self.assertEqual((run.returncode, page.exists()), (2, False))
        self.open(synthetic.evidence([least]))

    def test_a_stress_run_opens_at_its_wrong_pick(self):
        page = self.open(synthetic.stress_run())
        cpu, cuda = self.rows("#stress")
        self.assertEqual(
            cpu[:9], ["cpu", "\u2717 fails", "2,000", "1", "13", "1,990", "0", "10", "5.0%"]
        )
        self.assertEqual(cuda[:3], ["cuda", "absentno driver", "\u2013"])
        self.assertEqual(page.texts("#race h2"), ["Race of stress {}, run 17"])
        self.assertIn("wrong pick", page.texts("#outcome")[0])

    def test_what_kpick_stress_writes_makes_a_page(self):
        path = self.folder / "replayed.json"
        replay = ["stress", "--trace", "tests/traces/idle.csv", "--runs", "3", "--evidence", path]
        subprocess.run([KPICK, *replay], check=True, capture_output=True)
        page = self.open(json.loads(path.read_text()))
        self.assertEqual(self.rows("#stress")[0][1:4], ["\u2713 holds", "3", "0"])
        self.assertEqual(page.texts(SHAPES), ["run 0", "run 1", "run 2"])
        self.assertNotIn("unverified", page.texts("#warnings")[0])
        self.assertIn("unverified", page.texts("#race")[0])
        self.assertRegex(page.texts("#environment")[0], r"(?i)clock\s*none")
        self.assertEqual(self.marks("#race", ".hollow"), 2)

    def test_files_without_results_still_read(self):
        self.assertIn("no decisions", self.open(synthetic.evidence([])).texts("#ops")[0])
        self.tearDown()
        lost = {
            "winner": None,
            "verdict": "undecided",
            "estimate_ns": None,
            "failure": "it crashed",
        }
        failed = [synthetic.decision("op", [n], {"a": 0.0}, 1, **lost) for n in (1, 2)]
        page = self.open(synthetic.evidence(failed[:1]), synthetic.evidence(failed[1:]))
        self.assertEqual(len(page.texts(SHAPES)), 2)
        self.assertEqual(page.texts("#race .alert"), ["\u2717 failed it crashed"])

    def test_names_stay_text(self):
        times = {name: 100.0 * (i + 1) for i, name in enumerate(HOSTILE)}
        decisions = [
            synthetic.decision(
                name,
                [n],
                times,
                device=name,
                label=name,
                clock=name,
                failure=name,
                warnings=[{"kind": name, "text": name}],
            )
            for name in HOSTILE
            for n in (1, 2)
        ]
        shares = [synthetic.share(name, 0.1) for name in HOSTILE]
        page = self.open(
            synthetic.evidence(decisions, environment={n: n for n in HOSTILE}, shares=shares)
        )
        shown = [text or name for name, text in HOSTILE.items()]
        for i, text in enumerate(shown):
            page.click(f"#ops button:nth-child({i + 1})")
            self.assertEqual(page.texts("#race h2 bdi"), [text, text])
            self.assertIn(f"\u26a0 {text} {text}", page.texts("#race .alert"))
        page.click("#winners .plot .ring:not([d=''])[d]")
        self.assertEqual(page.texts("#size .legend bdi"), shown)
        self.assertEqual(page.texts("#shares tbody bdi"), shown)
        self.assertEqual(page.texts("#environment dd")[1:], shown)
        self.assertIsNone(page.evaluate("window.ran"))
        self.assertEqual(page.texts("img, main script, #subtitle b"), [])
        self.assertNotRegex(page.texts("main")[0], "[\x1b\x9b\u2028\u202e]")

    def test_the_policy_refuses_a_script_that_got_in(self):
        page = self.open(synthetic.five_shapes())
        good, bad = self.folder / "page.html", self.folder / "tampered.html"
        bad.write_text(good.read_text().replace("</main>", "</main><script>window.ran=1</script>"))
        page.open(bad)
        self.assertIsNone(page.evaluate("window.ran"))
        self.assertIn("Content Security Policy", str(page.errors()))
        page.open(good)

    def test_a_narrow_dark_window_needs_no_sideways_scrolling(self):
        long_name = synthetic.decision("x" * 255, [2**62] * 16, {"y" * 255: 1.0, "z": 2.0})
        page = self.open(
            synthetic.five_shapes(),
            synthetic.stress_run(),
            synthetic.evidence([long_name]),
            width=360,
            scheme="dark",
        )
        self.assertEqual(
            page.each("body", "getComputedStyle(e).backgroundColor"), ["rgb(16, 19, 24)"]
        )
        for i in range(4):
            page.click(f"#ops button:nth-child({i + 1})")
            self.assertEqual(page.each("html", "e.scrollWidth - e.clientWidth"), [0])
        page.resize(900)
        for _ in range(3):
            page.evaluate("new Promise(requestAnimationFrame)")
        self.assertGreater(page.each("#race .plot", "e.clientWidth")[0], 700)


if __name__ == "__main__":
    result = unittest.main(argv=sys.argv[:1] + sys.argv[3:], exit=False).result
    failed = len({test.id() for test, _ in result.failures + result.errors})
    print(f"{max(0, result.testsRun - failed)} passed, {failed} failed, 0 skipped")
    sys.exit(failed > 0 or result.testsRun == 0)
