"""A page's style sheets. A class may be all that strikes a figure out, or raises it."""

from xml.etree.ElementTree import Element

_PROPERTIES = (
    "display",
    "grid-template-columns",
    "font-family",
    "font-style",
    "font-weight",
    "margin-left",
    "padding-left",
    "text-decoration",
    "text-decoration-line",
    "top",
    "vertical-align",
)


def inline_styles(root: Element) -> None:
    """Writes the rules that match each element into its own `style`."""
    sheet = "\n".join(style.text or "" for style in root.iter("style"))
    if not any(name in sheet for name in _PROPERTIES):
        return
    import cssselect2
    import tinycss2

    matcher = cssselect2.Matcher()
    for rule in tinycss2.parse_stylesheet(sheet, skip_comments=True, skip_whitespace=True):
        found = tinycss2.parse_declaration_list(rule.content) if rule.type == "qualified-rule" else ()
        style = {
            each.lower_name: tinycss2.serialize(each.value).strip()
            for each in found
            if each.type == "declaration" and each.lower_name in _PROPERTIES
        }
        try:
            for selector in cssselect2.compile_selector_list(rule.prelude) if style else ():
                matcher.add_selector(selector, style)
        except cssselect2.SelectorError:
            continue  # A browser ignores such a rule too.
    for element in cssselect2.ElementWrapper.from_html_root(root).iter_subtree():
        styles = (style for _, _, pseudo, style in matcher.match(element) if pseudo is None)
        if applied := {name: value for style in styles for name, value in style.items()}:
            if applied.get("display") == "none" and element.local_name != "span":
                del applied["display"]  # A script shows the panels that a style sheet hides.
            own = element.etree_element.get("style", "")
            element.etree_element.set("style", ";".join([*map(":".join, applied.items()), own]))
