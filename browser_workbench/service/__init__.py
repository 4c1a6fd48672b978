"""How front ends and other programs reach sessions."""
