"""The rules of García and Fernández (2019), as the paper gives them."""
