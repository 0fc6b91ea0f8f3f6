//! Prints the map as a self-contained HTML page. It embeds the JSON output, which the scripts display only as text.

use std::io::{self, BufWriter, Write};

use serde_json::json;

use super::{Report, ReportBody};

const HTML_TEMPLATE: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
/// The scripts in load order. Each uses only those before it.
const SCRIPTS: [&str; 8] = [
    include_str!("data.js"),
    include_str!("search.js"),
    include_str!("components.js"),
    include_str!("dependency_graph.js"),
    include_str!("overview.js"),
    include_str!("lists.js"),
    include_str!("details.js"),
    include_str!("page.js"),
];

impl<P: ReportBody> Report<P> {
    pub fn print_html(&self) -> io::Result<()> {
        let mut stdout = BufWriter::new(io::stdout().lock());
        writeln!(stdout, "{HTML_TEMPLATE}<style>\n{STYLE}</style>")?;
        let metadata = json!({"notes": self.notes}).to_string();
        for (id, json) in [("map", serde_json::to_string(&self.build_document())?), ("about", metadata)] {
            // Without a `<`, no text in the JSON can close the element or start an HTML comment.
            writeln!(stdout, r#"<script id="{id}" type="application/json">{}</script>"#, json.replace('<', r"\u003c"))?;
        }
        writeln!(stdout, "<script>\n\"use strict\";\n{}</script>", SCRIPTS.concat())?;
        stdout.flush()
    }
}
