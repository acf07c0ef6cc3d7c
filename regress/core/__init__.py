"""What every stage shares. Nothing here imports a stage."""
