use geomcp_toolkit::Content;

pub const PIXEL: &[u8] = include_bytes!("pixel.png");

pub fn image() -> Content {
    Content::image(PIXEL, "image/png")
}

pub fn audio() -> Content {
    Content::audio(include_bytes!("silence.wav"), "audio/wav")
}
