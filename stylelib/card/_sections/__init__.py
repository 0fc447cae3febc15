"""The card's sections. Each measures tables from a trial, scores them on the card, and shows them."""
