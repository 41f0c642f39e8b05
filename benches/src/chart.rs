//! Each kernel's ratio of modelled cycles on each chip, as an SVG picture.
//!
//! It has no background, and only middle tones, so it can be read on a light page or a dark one.

use std::path::Path;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::Result;

const INK: RGBColor = RGBColor(0x7a, 0x7f, 0x87);
/// From Okabe and Ito's palette for colour-blind readers.
const COLOURS: [RGBColor; 4] = [
    RGBColor(0xe6, 0x9f, 0x00),
    RGBColor(0x00, 0x9e, 0x73),
    RGBColor(0x56, 0xb4, 0xe9),
    RGBColor(0xcc, 0x79, 0xa7),
];
/// In pixels.
const PANEL_WIDTH: u32 = 460;
const ROW: u32 = 17;
const HEADING: u32 = 56;
const PANEL_MARGINS: u32 = 70;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

/// One set of the corpus.
pub struct Panel {
    title: String,
    /// A kernel, and its ratio on each chip that ran it, by the chip's position.
    rows: Vec<(String, Vec<(usize, f64)>)>,
}

fn text(size: u32, side: HPos) -> TextStyle<'static> {
    ("sans-serif", size).into_font().color(&INK).pos(Pos::new(side, VPos::Center))
}

/// Chips differ in shape as well as in colour.
fn mark(area: &Area, chip: usize, (x, y): (i32, i32)) -> Result {
    let style = COLOURS[chip % COLOURS.len()].mix(0.85).filled();
    Ok(match chip % 3 {
        0 => area.draw(&Circle::new((x, y), 4, style)),
        1 => area.draw(&Rectangle::new([(x - 3, y - 3), (x + 4, y + 4)], style)),
        _ => area.draw(&TriangleMarker::new((x, y), 5, style)),
    }?)
}

impl Panel {
    pub fn new(title: String) -> Self {
        Self { title, rows: Vec::new() }
    }

    pub fn add(&mut self, kernel: &str, chip: usize, ratio: f64) {
        match self.rows.iter_mut().find(|(name, _)| name == kernel) {
            Some((_, ratios)) => ratios.push((chip, ratio)),
            None => self.rows.push((kernel.to_owned(), vec![(chip, ratio)])),
        }
    }

    /// The horizontal axis is of logarithms to base 2, and reaches both `ends`.
    fn draw(&self, area: &Area, ends: [f64; 2], height: usize) -> Result {
        let mean = |ratios: &[(usize, f64)]| {
            ratios.iter().map(|(_, ratio)| ratio.log2()).sum::<f64>() / ratios.len() as f64
        };
        let mut rows = Vec::from_iter(&self.rows);
        rows.sort_by(|a, b| mean(&a.1).total_cmp(&mean(&b.1)));
        let chart = ChartBuilder::on(area)
            .margin_top(PANEL_MARGINS / 2)
            .margin_bottom(PANEL_MARGINS / 2)
            .margin_left(130)
            .margin_right(20)
            .build_cartesian_2d(ends[0]..ends[1], height as f64 - 0.5..-0.5)?;
        let (left, top) = area.get_base_pixel();
        let at = |ratio: f64, row: f64| {
            let (x, y) = chart.backend_coord(&(ratio, row));
            (x - left, y - top)
        };
        let rule = |from, to, opacity| area.draw(&PathElement::new([from, to], INK.mix(opacity)));
        let last = height as f64 - 0.5;
        let (x, y) = at(ends[0].midpoint(ends[1]), -0.5);
        area.draw_text(&self.title, &text(17, HPos::Center), (x, y - 16))?;
        let steps = if ends[1] - ends[0] > 3.0 { 1.0 } else { 2.0 };
        for step in (ends[0] * steps).ceil() as i32..=(ends[1] * steps).floor() as i32 {
            let tick = f64::from(step) / steps;
            let (x, y) = at(tick, last);
            rule(at(tick, -0.5), (x, y), if step == 0 { 1.0 } else { 0.3 })?;
            area.draw_text(&format!("{:.2}", tick.exp2()), &text(15, HPos::Center), (x, y + 14))?;
        }
        for (row, (name, ratios)) in (0u32..).map(f64::from).zip(rows) {
            let (x, y) = at(ends[0], row);
            rule((x, y), at(ends[1], row), 0.15)?;
            area.draw_text(name, &text(15, HPos::Right), (x - 8, y))?;
            for &(chip, ratio) in ratios {
                mark(area, chip, at(ratio.log2(), row))?;
            }
        }
        Ok(())
    }
}

pub fn write(file: &Path, chips: &[String], panels: &[Panel]) -> Result {
    let panels = Vec::from_iter(panels.iter().filter(|panel| !panel.rows.is_empty()));
    let height = panels.iter().map(|panel| panel.rows.len()).max().ok_or("no kernel to chart")?;
    let ratios = panels.iter().flat_map(|panel| &panel.rows).flat_map(|(_, ratios)| ratios);
    let ends = ratios.fold([-0.6, 0.6], |[low, high]: [f64; 2], (_, ratio)| {
        [low.min(ratio.log2() - 0.1), high.max(ratio.log2() + 0.1)]
    });
    let size = (2 * PANEL_WIDTH, HEADING + PANEL_MARGINS + ROW * height as u32);
    let page = SVGBackend::new(file, size).into_drawing_area();
    let (heading, body) = page.split_vertically(HEADING);
    let title =
        "Modelled cycles of Cruller's code, divided by those of Intel's: left of 1 is faster";
    heading.draw_text(title, &text(19, HPos::Center), (PANEL_WIDTH as i32, 16))?;
    for (chip, name) in chips.iter().enumerate() {
        let x = PANEL_WIDTH as i32 + 70 * chip as i32 - 35 * chips.len() as i32 + 15;
        mark(&heading, chip, (x, 42))?;
        heading.draw_text(name, &text(16, HPos::Left), (x + 10, 42))?;
    }
    for (panel, area) in panels.iter().zip(body.split_evenly((1, panels.len()))) {
        panel.draw(&area, ends, height)?;
    }
    page.present().map_err(|error| format!("cannot write {}: {error}", file.display()).into())
}
