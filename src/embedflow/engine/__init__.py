"""Planning, building and recording any graph of stages. It knows no study."""
