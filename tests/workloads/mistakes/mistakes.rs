//! As mistakes.py.
use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Result, Write};
use std::net::TcpStream;

const ROWS: usize = 400;

fn write_report(is_wrong: bool) -> Result<()> {
    let size = if is_wrong { 0 } else { 1 << 16 };
    let mut report = BufWriter::with_capacity(size, File::create("report.txt")?);
    for row in 0..ROWS * 2 {
        writeln!(report, "row {row}")?;
    }
    report.flush()
}

fn load_settings() -> Result<String> {
    std::fs::read_to_string("settings.txt")
}

fn save_rows(is_wrong: bool) -> Result<()> {
    let mut table = BufWriter::new(File::create("rows.txt")?);
    for row in 0..ROWS / 10 {
        writeln!(table, "row {row}")?;
        if is_wrong || row == ROWS / 10 - 1 {
            table.flush()?;
            table.get_ref().sync_all()?;
        }
    }
    Ok(())
}

fn fetch_orders(port: &str, is_wrong: bool) -> Result<()> {
    let mut server = TcpStream::connect(format!("127.0.0.1:{port}"))?;
    let mut answers = BufReader::new(server.try_clone()?);
    let request = "order".repeat(if is_wrong { 1 } else { ROWS }) + "\n";
    for _ in 0..if is_wrong { ROWS } else { 1 } {
        server.write_all(request.as_bytes())?;
        answers.read_line(&mut String::new())?;
    }
    Ok(())
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().collect();
    let makes = |mistake: &str| arguments.iter().any(|each| each == mistake);
    write_report(makes("unbuffered"))?;
    for _ in 0..if makes("reread") { ROWS } else { 1 } {
        load_settings()?;
    }
    save_rows(makes("sync"))?;
    fetch_orders(&arguments[1], makes("n+1"))
}
