import shutil

import onnx
import pytest
from differential.command import ROOT, report_of, run
from differential.text_graph import build_model
from playwright.sync_api import expect, sync_playwright

UNET = ROOT / "examples/models/unet.onnx"
SMALL_IMAGES = ("--dim", "batch=1..4", "--dim", "height=1..64", "--dim", "width=8..64:8")
ROWS = "#rows [role=row]"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def show(browser, tmp_path):
    """Opens a command's page. The test then fails if the page logs anything or asks for any other resource."""
    path = tmp_path / "page.html"
    page = browser.new_page(viewport={"width": 1280, "height": 900}, offline=True)
    events = []
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", lambda error: events.append(str(error)))
    page.on("request", lambda request: events.append(request.url))

    def open_page(command, model, *options, status=0):
        if isinstance(model, onnx.ModelProto):
            onnx.save(model, tmp_path / "model.onnx")
            model = tmp_path / "model.onnx"
        run(command, model, *options, "--html", path, status=status)
        page.goto(path.as_uri())
        return page

    yield open_page
    page.close()
    assert events == [path.as_uri()]


@pytest.mark.parametrize(("command", "status"), [("infer", 0), ("check", 1), ("plan", 0), ("simplify", 0)])
def test_every_command_leads_with_the_verdict_and_a_picture(show, command, status):
    page = show(command, UNET, *SMALL_IMAGES, status=status)
    expect(page.locator("#verdict")).to_contain_text("invalid" if command != "simplify" else "valid")
    strip = page.get_by_role("img", name="Valid sizes of height")
    assert strip.locator(".v").evaluate_all("cells => cells.map(c => c.x.baseVal.value + 1)") == list(range(8, 65, 8))
    expect(page.locator("#chart")).to_be_visible()


def test_a_relation_is_drawn(show):
    model = build_model("a: f32[m]   b: f32[n]   y = Gather(f32[5], Shape(Concat<axis = 0>(a, b)))")
    page = show("check", model, "--dim", "m=1..4", "--dim", "n=1..4", status=1)
    assert page.locator("figure .v").evaluate_all("rows => rows.map(r => r.width.baseVal.value)") == [3, 2, 1]
    expect(page.locator("#diagnostics .error")).to_contain_text("Gather_y")


def test_twenty_thousand_rows_filter_sort_and_scroll(show):
    chain = "\n".join(f"t{i + 1} = Relu(t{i})" for i in range(20000))
    page = show("infer", build_model(f"t0: f32[n, 4]\n{chain}\nbig = Tile(t20000, [2, 2])"), "--dim", "n=1..8")
    expect(page.locator("#count")).to_have_text("20,003 of 20,003 tensors")
    assert page.locator(ROWS).count() < 40
    page.locator("#viewport").press("End")
    expect(page.locator(ROWS).last).to_contain_text("big")
    expect(page.locator("#explanation")).to_contain_text("axis 0 of the input t0")

    page.fill("#search", "RELU t1999")
    expect(page.locator("#count")).to_contain_text("11 of")
    page.fill("#search", "")
    page.get_by_role("button", name="Memory").dblclick()
    expect(page.locator(ROWS).first).to_contain_text("512 B")


def test_the_keyboard_reaches_an_explanation_and_the_chart(show):
    page = show("plan", UNET, *SMALL_IMAGES)
    page.keyboard.type("/convtranspose_output")
    page.keyboard.press("Enter")
    page.keyboard.press("ArrowDown")
    expect(page.locator(ROWS).nth(1)).to_have_attribute("aria-selected", "true")
    expect(page.locator("#explanation")).to_contain_text("Computed by ConvTranspose")

    plan = report_of("plan", UNET, *SMALL_IMAGES)["plan"]
    expect(page.locator("#readout")).to_contain_text(plan["steps"][plan["peak"]["step"]])
    page.locator("#chart").press("Home")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#readout")).to_contain_text(plan["steps"][1])


def test_an_unknown_has_its_cause_and_an_unbounded_model_no_plan(show):
    page = show("infer", build_model("x: f32[n]   t = Relu(x)   y = my.domain::Mystery(t)"))
    page.get_by_label("Not exact only").check()
    page.locator(ROWS).click()
    expect(page.locator("#explanation")).to_contain_text("--rules")
    expect(page.locator("#verdict")).to_contain_text("undecided")
    expect(page.locator("#memory")).to_contain_text("No plan")


def test_names_stay_text_also_in_a_model_that_fails(show):
    name = "</script><!--<img src=x onerror=console.log(1)>&amp;"
    model = build_model("a: f32[2]   b: f32[3]   y = Add(a, b)")
    model.graph.input[0].name = model.graph.node[0].input[0] = model.graph.node[0].name = name
    page = show("infer", model, status=1)
    page.locator("#diagnostics .link").first.click()
    for part in ("#rows", "#explanation", "#diagnostics"):
        expect(page.locator(part)).to_contain_text(name)
    assert page.locator("img").count() == 0


def figure(page, title):
    return page.locator("#figures div", has_text=title).locator("dd")


@pytest.mark.parametrize("command", ["infer", "cost"])
def test_shapes_cost_and_peak_follow_the_fields(show, command):
    page = show(command, build_model("x: f32[n, m]   y = MatMul(x, Transpose(x))   z = Reshape(y, [4, -1])"))
    page.get_by_label("n", exact=True).fill("6")
    page.get_by_label("m", exact=True).fill("5")
    expect(page.locator(ROWS, has_text="Reshape")).to_contain_text("[4, 9]")
    expect(figure(page, "Multiply-accumulates")).to_have_text("180")
    expect(figure(page, "Peak")).to_have_text(f"{4 * (5 * 6 + 6 * 6)} B")

    page.get_by_label("n", exact=True).fill("7")
    expect(page.locator("#problem")).to_contain_text("Reshape_z")
    expect(figure(page, "Multiply-accumulates")).to_have_text("?")


def test_formulas_are_evaluated_as_python_does(show):
    page = show("infer", UNET)
    formulas = [
        "-7//2 + -7 % 3*n",
        "max(n, 3) - abs(1 - n)",
        "1 if 2 <= n < 5 or not n == 5 else 2 if n > 4 and n else 3",
    ]
    for formula in formulas:
        value = page.evaluate("text => String(compile(text)(() => 5n))", formula)
        assert value == str(eval(formula, {"n": 5}))
    assert page.evaluate("String(compile('floor(f32(f32(n)*f32(0.7)))')(() => 10n))") == "7"


def test_modules_add_up_their_tensors_and_open(show):
    page = show("infer", UNET, "--dim", "batch=1", "--dim", "height=8", "--dim", "width=8")
    stem = page.locator(ROWS, has_text="stem").first
    expect(stem.get_by_role("gridcell").nth(4)).to_have_text(f"{8 * 8 * 4 * 3 * 3 * 3:,}")
    expect(page.locator(ROWS, has_text="stem.0")).to_have_count(0)
    stem.click()
    expect(page.locator(ROWS, has_text="stem.0")).to_have_count(1)


def test_no_shape_is_cut_off(show):
    sizes = ", ".join(f"a_rather_long_name_{axis}" for axis in range(12))
    page = show("infer", build_model(f"x: f32[{sizes}]   y = Relu(x)"))
    for width in (1280, 700):
        page.set_viewport_size({"width": width, "height": 900})
        page.wait_for_function("""() => [...document.querySelectorAll("#rows .wraps")].every((cell) =>
            cell.scrollWidth <= cell.clientWidth && cell.scrollHeight <= cell.parentElement.clientHeight)""")


def test_advice_names_the_command_that_takes_it(show):
    page = show("infer", build_model("x: f32[4]   y = ConstantOfShape(Cast<to = i64>(x))"))
    expect(page.locator("#memory")).to_contain_text("run shapewright plan")


def test_light_and_dark(show):
    page = show("infer", UNET)
    expect(page.locator("#sizes")).to_have_css("background-color", "rgb(255, 255, 255)")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("#sizes")).to_have_css("background-color", "rgb(26, 32, 42)")
    page.get_by_role("button", name="Dark").press("Enter")
    expect(page.locator("#sizes")).to_have_css("background-color", "rgb(255, 255, 255)")
