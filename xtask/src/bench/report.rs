//! The figures as a Markdown table and as a chart.

use std::fmt::Write;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Seconds,
    CallsPerSecond,
    Kibibytes,
    Mebibytes,
}

impl Unit {
    pub fn show(self, figure: f64) -> String {
        match self {
            Self::Seconds if figure < 0.001 => format!("{:.0} µs", figure * 1e6),
            Self::Seconds if figure < 0.1 => format!("{:.1} ms", figure * 1e3),
            Self::Seconds if figure < 1.0 => format!("{:.0} ms", figure * 1e3),
            Self::Seconds => format!("{figure:.2} s"),
            Self::CallsPerSecond => format!("{figure:.0} calls/s"),
            Self::Kibibytes => format!("{figure:.1} KiB"),
            Self::Mebibytes => format!("{figure:.1} MiB"),
        }
    }
}

pub struct Row {
    work: String,
    peer: &'static str,
    unit: Unit,
    /// Cubby's, then the peer's.
    figures: [f64; 2],
    target: Target,
}

enum Target {
    /// The least advantage that meets it.
    Ratio(f64),
    /// A bound on Cubby's own figure.
    Under(f64),
    None,
}

impl Row {
    pub fn new(work: impl Into<String>, peer: &'static str, unit: Unit, figures: [f64; 2], target: f64) -> Self {
        Self { work: work.into(), peer, unit, figures, target: Target::Ratio(target) }
    }

    pub fn under(work: impl Into<String>, peer: &'static str, unit: Unit, figures: [f64; 2], bound: f64) -> Self {
        Self { work: work.into(), peer, unit, figures, target: Target::Under(bound) }
    }

    pub fn untargeted(work: impl Into<String>, peer: &'static str, unit: Unit, figures: [f64; 2]) -> Self {
        Self { work: work.into(), peer, unit, figures, target: Target::None }
    }

    /// Above 1, Cubby's figure is the better.
    fn advantage(&self) -> f64 {
        let [cubby, peer] = self.figures;
        if self.unit == Unit::CallsPerSecond { cubby / peer } else { peer / cubby }
    }
}

pub fn table(rows: &[Row]) -> String {
    let mut table =
        String::from("| Work | Cubby | Beside | Its figure | Ratio | Target |\n|---|--:|---|--:|--:|---|\n");
    for row in rows {
        let ([cubby, peer], ratio) = (row.figures.map(|figure| row.unit.show(figure)), row.advantage());
        let verdict = |is_met| if is_met { "met" } else { "**missed**" };
        let target = match row.target {
            Target::Ratio(least) => format!("{least:.2}, {}", verdict(ratio >= least)),
            Target::Under(bound) => format!("Under {}, {}", row.unit.show(bound), verdict(row.figures[0] < bound)),
            Target::None => "None".into(),
        };
        _ = writeln!(table, "| {} | {cubby} | {} | {peer} | {ratio:.2} | {target} |", row.work, row.peer);
    }
    table
}

/// A pair of bars for each row whose peer is another program, each pair to its own scale.
pub fn chart(rows: &[Row]) -> String {
    const BAR: f64 = 300.0;
    let mut shapes = String::new();
    let mut y = 12;
    for row in rows.iter().filter(|row| !row.peer.starts_with("Cubby")) {
        let better = if row.unit == Unit::CallsPerSecond { "more" } else { "less" };
        _ = writeln!(shapes, r#"<text x="12" y="{}" font-weight="bold">{}</text>"#, y + 12, row.work.replace('`', ""));
        _ = writeln!(shapes, r##"<text x="12" y="{}" fill="#57606a">{better} is better</text>"##, y + 30);
        for (figure, name, colour) in [(row.figures[0], "Cubby", "#0969da"), (row.figures[1], row.peer, "#afb8c1")] {
            let width = BAR * figure / row.figures[0].max(row.figures[1]);
            _ = writeln!(shapes, r#"<rect x="290" y="{y}" width="{width:.1}" height="15" fill="{colour}"/>"#);
            _ = writeln!(
                shapes,
                r#"<text x="{:.1}" y="{}">{}, {}</text>"#,
                296.0 + width,
                y + 12,
                row.unit.show(figure),
                name.replace('`', "")
            );
            y += 18;
        }
        y += 12;
    }
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"880\" height=\"{y}\" font-family=\"sans-serif\" font-size=\"12\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{shapes}</svg>\n"
    )
}
