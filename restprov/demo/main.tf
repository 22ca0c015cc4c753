resource "shop_widget" "sprocket" {
  name = "Sprocket"
  tags = ["metal", "small"]
  style = {
    colour  = "blue"
    size_mm = 12.5
  }
}
