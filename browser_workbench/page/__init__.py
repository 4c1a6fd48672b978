"""The page driver: observe, aim, input, settle, frames and downloads."""
